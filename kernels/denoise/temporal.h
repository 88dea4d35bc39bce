#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/device.h"
#include "kernels/motion/field.h"

namespace framepipe::kernels {

inline constexpr int kMaxMergeRadius = 8;

struct TemporalSpec {
  int planes = 0;  ///< it works on this many, from the first
  int radius = 1;
  float strength = 1;
  std::optional<float> sigma;  ///< of the noise, in code values; measured if empty
};

/// Merges each frame with its neighbours along the motion (merge.h), and filters the result by the
/// noise that is left (wiener.h).
class TemporalDenoiser {
 public:
  TemporalDenoiser(const FrameFormat& format, const TemporalSpec& spec, Device& device);

  std::size_t scratch_bytes(int frames) const;

  /// `frames` are batches of one, and `motion` is that of their `pairs`.
  void run(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
           const Motion& motion, const Batch& output, std::byte* scratch_memory) const;

 private:
  struct Buffers;

  /// The fields of an interlaced frame show two moments, and so are kept apart.
  struct Part {
    int frame;
    int plane;
    int field;
  };

  Buffers lay_out(Scratch& scratch, int plane, int frames) const;
  void denoise(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
               const Motion& motion, const Batch& output, Part part, const Buffers& buffers) const;

  FrameFormat format_;
  TemporalSpec spec_;
  Buffer table_;
};

}  // namespace framepipe::kernels
