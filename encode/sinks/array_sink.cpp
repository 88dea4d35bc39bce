#include <fmt/core.h>

#include <bit>

#include "core/trace.h"
#include "encode/losses.h"
#include "encode/mux/frame_data.h"
#include "encode/negotiation.h"
#include "encode/output_file.h"
#include "encode/sinks/file_sink.h"
#include "media/output_tag.h"

namespace framepipe::encode {
namespace {

static_assert(std::endian::native == std::endian::little, ".npy and .y4m samples are written raw");

FrameFormat array_format(FrameFormat format) {
  if (format.model == ColorModel::kRgb) {
    format.layout = Layout::kPacked;
    format.has_alpha = false;
  }
  return format;
}

/// NumPy's format 1.0, at one length for any frame count, so that it can be written again in place.
/// Only an interrupted array has the output tag, as a comment, which not every reader may take.
std::string npy_header(const FrameFormat& format, std::int64_t frames, Ending ending) {
  constexpr std::string_view kPreamble{"\x93NUMPY\x01\x00\x76\x00", 10};
  constexpr int kDictionaryBytes = 0x76;
  const SampleType type = format.plane_shape(0).type;
  const char* name = type == SampleType::kU8 ? "|u1" : type == SampleType::kU16 ? "<u2" : "<f4";
  std::string dictionary = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}, {}{}), }}", name, frames,
      format.height, format.width, format.model == ColorModel::kRgb ? ", 3" : "");
  if (ending == Ending::kInterrupted) dictionary.append(" # ").append(media::kOutputTag);
  return fmt::format("{}{:<{}}\n", kPreamble, dictionary, kDictionaryBytes - 1);
}

class ArraySink final : public FileSink {
 public:
  explicit ArraySink(const SinkSetup& setup)
      : FileSink(setup, /*has_tracks=*/false), format_(array_format(setup.format)) {
    warn_of_changes(setup, "npy", setup.format, format_);
    losses().add_other_tracks(recording(), "an array holds only frames");
    losses().add_description(recording(), "an array holds only frames");
  }

  const FrameFormat& format() const override { return format_; }
  int planes_read() const override { return 1; }
  std::string encoder_name() const override { return "npy"; }

  void open() override {
    create_file({.access = OutputFile::Access::kRandom});
    file().write(npy_header(format_, 0, Ending::kComplete));
  }

  void write(const Batch& batch) override {
    const TraceRange range("write npy");
    losses().add_photos(batch, "an array holds only frames");
    drop_frame_data(batch, "an array holds only frames", losses());
    for (int frame = 0; frame < batch.size(); ++frame) file().write(batch.planes[0], frame);
    frames_ += batch.size();
    if (!recording().is_live) return;
    // So that it can be loaded even if the run is killed.
    file().seek(0);
    file().write(npy_header(format_, frames_, Ending::kComplete));
    file().seek(0, SEEK_END);
  }

  void drain(Ending ending) override {
    if (frames_ == 0) return drain_empty(ending);
    file().seek(0);
    file().write(npy_header(format_, frames_, ending));
    file().drain(ending);
  }

 private:
  FrameFormat format_;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_array_sink(const SinkSetup& setup) {
  return std::make_unique<ArraySink>(setup);
}

}  // namespace framepipe::encode
