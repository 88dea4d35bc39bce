#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/denoise/denoise.h"
#include "kernels/motion/field.h"

namespace framepipe::kernels {

inline constexpr int kMaxMergeRadius = 8;

/// Merges each frame with its neighbours along the motion, and shrinks the wavelet coefficients of
/// the result by the noise that is left.
class TemporalDenoiser {
 public:
  /// It works on the first `planes` planes. `spec` needs no plane.
  TemporalDenoiser(const FrameFormat& format, int planes, int radius, DenoiseSpec spec,
                   Device& device);

  std::size_t scratch_bytes(int frames) const;

  /// `frames` are batches of one, and `motion` is that of their `pairs`.
  void run(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
           const Motion& motion, const Batch& output, std::byte* scratch_memory) const;

 private:
  struct Buffers;

  /// The fields of an interlaced frame show two moments, and so are merged apart.
  struct Part {
    int frame;
    int plane;
    int field;
  };

  Buffers lay_out(Scratch& scratch, int plane, int frames) const;
  void merge(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
             const Motion& motion, Part part, const Buffers& buffers) const;

  FrameFormat format_;
  int radius_;
  DenoiseSpec spec_;
  Buffer table_;
  std::vector<std::unique_ptr<DenoiseKernel>> shrinkers_;
};

}  // namespace framepipe::kernels
