#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "core/batch.h"
#include "core/stream.h"

namespace framepipe {

using PlaneSet = std::bitset<kMaxPlanes>;

/// The planes of `format` from `first` on.
inline PlaneSet planes_from(int first, const FrameFormat& format) {
  PlaneSet planes;
  for (int plane = first; plane < format.plane_count(); ++plane) planes.set(plane);
  return planes;
}

/// One of the batches that an operator makes.
struct OperatorOutput {
  FrameFormat format;
  /// Planes that are the first input's own, untouched.
  PlaneSet shared_planes;
  /// For a level of a pyramid, its blur in input pixels.
  double sigma = 0;
};

/// The batch that an operator fills as `output`, for the frames of its first input. Planes that are
/// not shared come from `pool`, with room for `capacity` frames.
inline Batch allocate_output(const OperatorOutput& output, const Batch& input, BufferPool& pool,
                             int capacity) {
  Batch batch{.format = output.format, .space = input.space, .frames = input.frames};
  for (int plane = 0; plane < output.format.plane_count(); ++plane) {
    if (output.shared_planes[plane]) {
      batch.share_plane(plane, input);
    } else {
      batch.allocate_plane(plane, pool, capacity);
    }
  }
  return batch;
}

/// One batch's worth of work. All memory is the caller's, in the device's space, with aligned rows.
struct Work {
  Stream& stream;
  /// Never written to, and never empty of frames; but `flush` gets none.
  std::span<const Batch> inputs;
  /// From `allocate_output`, for each of `Operator::outputs`. An operator that drops frames
  /// replaces its output by a slice of it, which may be empty.
  std::span<Batch> outputs;
  /// At least `Operator::scratch_bytes` of uninitialized memory, aligned as a plane is.
  std::byte* scratch = nullptr;
};

/// A stage made ready for one input format on one device. It serves one input file: `run` is called
/// from one thread, in batch order, though on any of the device's streams.
class Operator {
 public:
  virtual ~Operator() = default;

  const std::vector<OperatorOutput>& outputs() const { return outputs_; }

  /// Never less for more frames.
  virtual std::size_t scratch_bytes(int /*frames*/) const { return 0; }

  /// Queues the work on its stream.
  virtual void run(const Work& work) = 0;

  /// True if frames may be dropped, or held back until a later `run` or `flush`.
  virtual bool selects_frames() const { return false; }

  /// True if a frame's result depends on the frames before it.
  virtual bool keeps_state() const { return selects_frames(); }

  /// Called after the last batch if `selects_frames`, with outputs of one frame to fill or empty.
  virtual void flush(const Work& /*work*/) {}

 protected:
  explicit Operator(std::vector<OperatorOutput> outputs) : outputs_(std::move(outputs)) {}

 private:
  std::vector<OperatorOutput> outputs_;
};

}  // namespace framepipe
