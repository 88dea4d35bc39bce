#include "library/batch_sink.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/trace.h"
#include "library/foreign_streams.h"

namespace framepipe::library {
namespace {

/// Where a batch's planes lie in its one allocation, as FrameBatch promises.
class BatchLayout {
 public:
  BatchLayout(const FrameFormat& format, int frames) {
    const bool is_by_frame = format.model == ColorModel::kRgb;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const Plane& shape = planes_[plane] = packed_at(nullptr, format.plane_shape(plane), frames);
      offsets_[plane] = bytes_;
      bytes_ += is_by_frame ? shape.frame_stride
                            : round_up<std::int64_t>(shape.frame_stride * frames, kAlignment);
    }
    if (!is_by_frame) return;
    const auto frame_stride = round_up<std::int64_t>(bytes_, size_of(planes_[0].type));
    for (Plane& plane : planes_) plane.frame_stride = frame_stride;
    bytes_ = frame_stride * frames;
  }

  std::size_t bytes() const { return bytes_; }

  Plane plane_in(const Buffer& memory, int plane) const {
    Plane placed = planes_[plane];
    placed.data = memory.get() + offsets_[plane];
    return placed;
  }

 private:
  static constexpr int kAlignment = 256;

  std::array<Plane, kMaxPlanes> planes_{};
  std::array<std::int64_t, kMaxPlanes> offsets_{};
  std::int64_t bytes_ = 0;
};

/// FFmpeg's name for planar RGB would promise green first.
std::string name_of_planes(const FrameFormat& format) {
  std::string name = format.pixel_format_name();
  return format.model == ColorModel::kRgb ? name.replace(0, 3, "rgb") : name;
}

int frames_in_a_batch(int asked_for, const media::Recording& recording) {
  const std::int64_t most = recording.is_photo ? 1 : recording.trim.frames.value_or(asked_for);
  return static_cast<int>(std::min<std::int64_t>(asked_for, most));
}

/// Copies, where it could lend the lanes' own planes: those have gaps between rows and are shared
/// among levels, and their batches have the size that suits the chain, not the caller.
class BatchSink final : public encode::Sink {
 public:
  BatchSink(const encode::SinkSetup& setup, int batch_frames, Outbox& outbox,
            const std::stop_token& stop)
      : format_(setup.format),
        time_base_(setup.recording.time_base),
        device_(setup.device),
        batch_frames_(batch_frames),
        layout_(format_, batch_frames),
        pool_(device_.make_pool(device_.space())),
        stream_(device_.make_stream()),
        copied_(device_.make_event()),
        outbox_(outbox),
        on_stop_(stop, [&outbox] { outbox.batches.close(); }) {
    // One is being filled, one waits, and a caller's loop holds two as it goes round.
    constexpr std::int64_t kUsualBatches = 4;
    const std::int64_t expected = setup.recording.expected_frames.value_or(INT32_MAX);
    std::vector<Buffer> reserved(
        std::clamp<std::int64_t>(ceil_div<std::int64_t>(expected, batch_frames), 1, kUsualBatches));
    for (Buffer& buffer : reserved) buffer = pool_.acquire(layout_.bytes());
  }

  const FrameFormat& format() const override { return format_; }
  MemorySpace space() const override { return device_.space(); }
  std::string encoder_name() const override { return {}; }
  void open() override {}

  void write(const Batch& batch) override {
    const TraceRange range("hand over");
    for (int first = 0; first < batch.size();) {
      const int count = std::min(batch.size() - first, batch_frames_ - frames_filled());
      append(batch.slice(first, count));
      first += count;
      if (frames_filled() == batch_frames_) hand_over();
    }
  }

  void drain(encode::Ending /*ending*/) override {
    if (frames_filled() > 0) hand_over();
  }

 private:
  int frames_filled() const { return static_cast<int>(times_.size()); }

  void append(const Batch& frames) {
    if (!memory_) {
      memory_ = pool_.acquire(layout_.bytes());
      // The caller may have let go of it with work still queued, on a stream that we never saw.
      wait_for_all_streams(*stream_);
    }
    for (int plane = 0; plane < format_.plane_count(); ++plane) {
      stream_->copy(frames.planes[plane],
                    layout_.plane_in(memory_, plane).frame_range(frames_filled(), frames.size()));
    }
    stream_->record(*copied_);
    copied_->synchronize();
    for (const FrameInfo& frame : frames.frames) {
      times_.push_back({frame.index, frame.pts, frame.seconds});
    }
  }

  FramePlane public_plane(int index) const {
    const Plane plane = layout_.plane_in(memory_, index);
    FramePlane result{{plane.width, plane.height, 1, plane.type, format_.depth},
                      {plane.data, frames_filled(), plane.pitch, plane.frame_stride}};
    if (const auto* cuda = dynamic_cast<CudaDevice*>(&device_)) {
      result.format.gpu = cuda->gpu().ordinal;
    }
    return result;
  }

  void hand_over() {
    FrameBatch batch{.level = outbox_.level,
                     .sigma = outbox_.sigma,
                     .time_base_num = time_base_.num,
                     .time_base_den = time_base_.den,
                     .pixel_format = name_of_planes(format_),
                     .is_rgb = format_.model == ColorModel::kRgb,
                     .full_range = format_.color.full_range,
                     .mirrored = format_.orientation.mirrored,
                     .rotation = 90 * format_.orientation.quarter_turns};
    for (int plane = 0; plane < format_.plane_count(); ++plane) {
      batch.planes.push_back(public_plane(plane));
    }
    batch.times = std::exchange(times_, {});
    batch.memory = std::exchange(memory_, nullptr);
    outbox_.batches.push(std::move(batch));
  }

  FrameFormat format_;
  Rational time_base_;
  Device& device_;
  int batch_frames_;
  BatchLayout layout_;
  BufferPool pool_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> copied_;
  Outbox& outbox_;
  std::stop_callback<std::function<void()>> on_stop_;
  Buffer memory_;  ///< of the batch that is being filled
  std::vector<FrameTime> times_;
};

}  // namespace

std::unique_ptr<encode::Sink> make_batch_sink(const encode::SinkSetup& setup, int batch_frames,
                                              Outbox& outbox, const std::stop_token& stop) {
  return std::make_unique<BatchSink>(setup, frames_in_a_batch(batch_frames, setup.recording),
                                     outbox, stop);
}

}  // namespace framepipe::library
