#include "decode/codec/software_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <set>
#include <tuple>
#include <utility>

#include "decode/codec/frame_converter.h"
#include "decode/demux/entry_points.h"
#include "media/compat.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

/// Where the planes of a frame lie in one buffer, with the margins that decoders write in.
struct BufferLayout {
  std::array<int, kMaxPlanes> pitch{};
  std::array<std::size_t, kMaxPlanes> offset{};
  std::size_t bytes = 0;

  BufferLayout(FrameFormat format, int width, int height) {
    constexpr int kVectorBytes = 64;
    constexpr int kOverread = 128;
    format.width = round_up(width, kVectorBytes << format.chroma_shift_x);
    format.height = height;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const PlaneShape shape = format.plane_shape(plane);
      pitch[plane] = shape.width * size_of(shape.type);
      offset[plane] = bytes;
      bytes += static_cast<std::size_t>(pitch[plane]) * shape.height + kOverread;
    }
  }
};

/// True if the decoder can write into our buffers, in a form that the chain takes as it is.
bool decodes_in_place(const VideoTraits& video) {
  const std::optional<FrameFormat> format = av::from_pixel_format(video.pixel_format);
  return format && format->layout == Layout::kPlanar &&
         (find_software_decoder(*video.codec).capabilities & AV_CODEC_CAP_DR1) != 0;
}

class SoftwareDecoder final : public Decoder {
 public:
  SoftwareDecoder(const VideoTraits& video, Device& device, int threads, Threading threading)
      : video_(video),
        pool_([this, &device](std::size_t bytes) { return allocate(device, bytes); }),
        in_place_(decodes_in_place(video)),
        context_(make_decoder_context(find_software_decoder(*video.codec), video)) {
    context_->thread_count = threads;
    if (threading == Threading::kSlices) {
      context_->thread_type = FF_THREAD_SLICE;
      // dav1d has threads of its own. Other decoders take this flag to mean no B-frames.
      if (video.codec->codec_id == AV_CODEC_ID_AV1) context_->flags |= AV_CODEC_FLAG_LOW_DELAY;
    }
    context_->opaque = this;
    context_->get_buffer2 = get_buffer;
    av::allow_threaded_callbacks(*context_);
    av::check(avcodec_open2(context_.get(), nullptr, nullptr), "open the decoder");
  }

  AVCodecContext& context() override { return *context_; }

  Batch take(av::Frame frame) override {
    const FrameFormat& format = video_.format;
    if (is_pooled(*frame) && frame->linesize[0] > 0 &&
        same_samples(planar_format_of(*frame), format)) {
      Batch batch = av::view_of(*frame, format, MemorySpace::kHost);
      // The frame alone would keep the buffer alive, but ThreadSanitizer cannot see FFmpeg's
      // reference counts, and would take the buffer's reuse for a race with our reads.
      Buffer buffer = *static_cast<Buffer*>(av_buffer_get_opaque(frame->buf[0]));
      batch.storage.fill(
          std::make_shared<std::pair<av::Frame, Buffer>>(std::move(frame), std::move(buffer)));
      return batch;
    }
    Batch batch = allocate_batch(format, std::vector<FrameInfo>(1), MemorySpace::kHost, pool_, 1);
    converter_.convert(*frame, batch);
    return batch;
  }

 private:
  /// Runs on FFmpeg's threads. The pool grows and never waits, which could deadlock them.
  static int get_buffer(AVCodecContext* context, AVFrame* frame, int flags) {
    auto& self = *static_cast<SoftwareDecoder*>(context->opaque);
    const FrameFormat& format = self.video_.format;
    if (std::max(context->width, context->height) > kMaxFrameSide) return AVERROR_INVALIDDATA;
    if (!self.in_place_ || frame->format != self.video_.pixel_format ||
        context->width != format.width || context->height != format.height) {
      return avcodec_default_get_buffer2(context, frame, flags);
    }
    try {
      self.lend_buffer(*context, *frame);
      return 0;
    } catch (...) {
      self.keep_failure();
      return AVERROR(ENOMEM);
    }
  }

  void lend_buffer(AVCodecContext& context, AVFrame& frame) {
    int width = frame.width;
    int height = frame.height;
    std::array<int, AV_NUM_DATA_POINTERS> alignment{};
    avcodec_align_dimensions2(&context, &width, &height, alignment.data());
    const BufferLayout layout(video_.format, width, height);

    auto holder = std::make_unique<Buffer>(pool_.acquire(layout.bytes));
    auto* data = reinterpret_cast<std::uint8_t*>(holder->get());
    const auto give_back = [](void* buffer, std::uint8_t*) { delete static_cast<Buffer*>(buffer); };
    frame.buf[0] = av_buffer_create(data, layout.bytes, give_back, holder.get(), 0);
    if (frame.buf[0] == nullptr) throw std::bad_alloc();
    std::ignore = holder.release();
    for (int plane = 0; plane < video_.format.plane_count(); ++plane) {
      const int slot = av::data_index(video_.format, plane);
      frame.data[slot] = data + layout.offset[plane];
      frame.linesize[slot] = layout.pitch[plane];
    }
  }

  Buffer allocate(Device& device, std::size_t bytes) {
    Buffer buffer = device.allocate(MemorySpace::kHost, bytes);
    std::memset(buffer.get(), 0, bytes);  // a damaged frame is not written all over
    const std::scoped_lock lock(pooled_mutex_);
    pooled_.insert(buffer.get());
    return buffer;
  }

  bool is_pooled(const AVFrame& frame) {
    const std::scoped_lock lock(pooled_mutex_);
    return frame.buf[0] != nullptr && pooled_.contains(frame.buf[0]->data);
  }

  const VideoTraits& video_;
  std::mutex pooled_mutex_;
  std::set<const void*> pooled_;
  BufferPool pool_;
  bool in_place_;
  FrameConverter converter_;
  av::CodecContext context_;  // last, so that its threads stop first
};

}  // namespace

DecoderFactory software_decoders(const VideoTraits& video, Device& device, int threads,
                                 Threading threading) {
  return [&video, &device, threads, threading](std::unique_ptr<Decoder> /*detached*/) {
    return std::make_unique<SoftwareDecoder>(video, device, threads, threading);
  };
}

std::size_t software_decoder_bytes(const VideoTraits& video, int threads, int frames_outside) {
  constexpr int kMostReferences = 16;
  constexpr int kMargin = 66;  // the most that decoders add to a side: a 64-pixel block, and 2 rows
  const int references = has_only_whole_frames(video.codec->codec_id)
                             ? 1
                             : video.nvdec_references.value_or(kMostReferences) + 1;
  const FrameFormat& format = video.format;
  const BufferLayout layout(format, format.width + kMargin, format.height + kMargin);
  return std::max(layout.bytes, frame_bytes(format)) * (threads + references + frames_outside);
}

}  // namespace framepipe::decode
