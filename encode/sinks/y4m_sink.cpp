#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/trace.h"
#include "encode/losses.h"
#include "encode/mux/frame_data.h"
#include "encode/negotiation.h"
#include "encode/output_file.h"
#include "encode/sinks/file_sink.h"
#include "media/output_tag.h"

namespace framepipe::encode {
namespace {

FrameFormat y4m_format(const FrameFormat& picture) {
  std::vector<FrameFormat> choices;
  for (const char* name : {"yuv411p", "yuva444p", "gray", "gray9", "gray10", "gray12", "gray16"}) {
    choices.push_back(with_named_samples({}, name));
  }
  for (const char* family : {"yuv420p", "yuv422p", "yuv444p"}) {
    for (const int depth : {8, 9, 10, 12, 14, 16}) {
      choices.push_back(with_named_samples({}, fmt::format("{}{}", family, depth)));
    }
  }
  FrameFormat format = nearest_format(picture, choices);
  format.color.full_range = picture.color.full_range;
  return format;
}

std::string y4m_color_space(const FrameFormat& format) {
  if (format.model == ColorModel::kGray) {
    return format.depth == 8 ? "mono" : fmt::format("mono{}", format.depth);
  }
  if (format.has_alpha) return "444alpha";
  std::string name = format.pixel_format_name().substr(3);
  if (format.depth > 8) return name;
  name.pop_back();
  if (name != "420") return name;
  constexpr int kLeft = 1;
  constexpr int kTopLeft = 3;
  const int location = format.color.chroma_location;
  return location == kLeft ? "420mpeg2" : location == kTopLeft ? "420paldv" : "420jpeg";
}

std::string y4m_header(const FrameFormat& format, Rational frame_rate, bool is_tagged,
                       bool is_live) {
  constexpr std::array kFieldLetters{'p', 't', 'b'};
  std::string header = fmt::format(
      "YUV4MPEG2 W{} H{} F{}:{} I{} A{}:{} C{} XCOLORRANGE={}", format.width, format.height,
      frame_rate.num, frame_rate.den, kFieldLetters[static_cast<int>(format.field_order)],
      format.sample_aspect.num, format.sample_aspect.den, y4m_color_space(format),
      format.color.full_range ? "FULL" : "LIMITED");
  constexpr std::size_t kLongestHeader = 95;  // that FFmpeg 5.1 reads
  for (const std::string& tag :
       {media::versioned_output_tag(is_live), std::string(media::output_tag(is_live))}) {
    if (is_tagged && header.size() + 2 + tag.size() <= kLongestHeader) {
      return fmt::format("{} X{}\n", header, tag);
    }
  }
  return header + '\n';
}

class Y4mSink final : public FileSink {
 public:
  explicit Y4mSink(const SinkSetup& setup)
      : FileSink(setup, /*has_tracks=*/true),
        format_(y4m_format(as_picture(setup.format))),
        frame_rate_(setup.recording.frame_rate),
        time_base_(setup.recording.time_base) {
    if (setup.format.model == ColorModel::kRgb) {
      setup.warn("y4m cannot hold RGB; it is converted to 4:4:4 YUV");
    }
    warn_of_changes(setup, "y4m", setup.format, format_);
    if (format_.orientation != Orientation{}) {
      losses().add_metadata("the rotation", "y4m holds the frames as they are stored");
    }
    if (format_.color.is_hdr()) losses().add_metadata("the HDR tags", "y4m cannot hold them");
    losses().add_other_tracks(recording(), "y4m holds only video");
    losses().add_description(recording(), "y4m holds only video");
  }

  const FrameFormat& format() const override { return format_; }
  std::string encoder_name() const override { return "y4m"; }

  void open() override {
    create_file();
    file().write(y4m_header(format_, frame_rate_, !is_stream(path()), recording().is_live));
  }

  void write(const Batch& batch) override {
    const TraceRange range("write y4m");
    losses().add_photos(batch, "y4m holds only video");
    drop_frame_data(batch, "y4m holds only video", losses());
    for (int frame = 0; frame < batch.size(); ++frame) {
      watch_timing(batch.frames[frame]);
      file().write("FRAME\n");
      for (int plane = 0; plane < format_.plane_count(); ++plane) {
        file().write(batch.planes[plane], frame);
      }
      ++frames_;
    }
  }

  void drain(Ending ending) override {
    if (frames_ == 0) return drain_empty(ending);
    file().drain(ending);
  }

 private:
  void watch_timing(const FrameInfo& frame) {
    if (frames_ == 0) first_pts_ = frame.pts;
    const double periods = (frame.pts - first_pts_) * time_base_.value() * frame_rate_.value();
    if (is_steady_ && std::abs(periods - frames_) > 1) {
      is_steady_ = false;
      losses().add_metadata("the frames' uneven timing", "y4m has one fixed rate");
    }
  }

  FrameFormat format_;
  Rational frame_rate_;
  Rational time_base_;
  std::int64_t frames_ = 0;
  std::int64_t first_pts_ = 0;
  bool is_steady_ = true;
};

}  // namespace

std::unique_ptr<Sink> make_y4m_sink(const SinkSetup& setup) {
  return std::make_unique<Y4mSink>(setup);
}

}  // namespace framepipe::encode
