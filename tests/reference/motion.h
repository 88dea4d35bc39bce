#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "kernels/denoise/temporal.h"
#include "tests/reference/image.h"

/// What is made from motion, once that is known.
namespace framepipe::reference {

/// By Lanczos's window of three lobes, with the edges repeated.
double interpolated(const Image& image, double x, double y);

struct Neighbour {
  Image image;
  /// Where it shows the frame's sample (x, y), from that sample.
  std::function<std::complex<double>(int x, int y)> vector_at;
};

/// `denoise` across frames, for a spec with a sigma. Saturated, but not rounded.
Image merged(const kernels::TemporalSpec& spec, int max_value, const Image& own,
             const std::vector<Neighbour>& neighbours);

}  // namespace framepipe::reference
