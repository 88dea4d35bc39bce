#include "tests/reference/geometry.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/reference/motion.h"

namespace framepipe::reference {
namespace {

/// Where a plane's samples lie along one axis, in luma samples.
struct Grid {
  int step = 1;
  double first = 0;
};

Grid grid_of(const FrameFormat& format, int plane, bool horizontal) {
  if (!format.is_chroma(plane)) return {};
  const int step = 1 << (horizontal ? format.chroma_shift_x : format.chroma_shift_y);
  const int location = format.color.chroma_location;
  const bool is_cosited = step == 2 && (location == 3 || (horizontal && location == 1));
  return {step, is_cosited ? 0 : (step - 1) / 2.0};
}

/// Each output along an axis as the mean of the inputs, weighted by `weight(output, input)`.
Image weighted(const Image& image, bool horizontal, int outputs,
               const std::function<double(int, int)>& weight) {
  const int inputs = horizontal ? image.width : image.height;
  Image result(horizontal ? outputs : image.width, horizontal ? image.height : outputs);
  for (int output = 0; output < outputs; ++output) {
    std::vector<std::pair<int, double>> terms;
    double total = 0;
    for (int input = -12 * inputs; input <= 12 * inputs; ++input) {
      if (const double share = weight(output, input); share != 0) {
        terms.emplace_back(input, share);
        total += share;
      }
    }
    for (int line = 0; line < (horizontal ? image.height : image.width); ++line) {
      double& sum = horizontal ? result.at(output, line) : result.at(line, output);
      for (const auto& term : terms) {
        sum += term.second / total *
               (horizontal ? nearest(image, term.first, line) : nearest(image, line, term.first));
      }
    }
  }
  return result;
}

}  // namespace

Image regridded(Image image, const FrameFormat& from, int source, const FrameFormat& to,
                int target) {
  for (const bool horizontal : {true, false}) {
    const Grid old_grid = grid_of(from, source, horizontal);
    const Grid grid = grid_of(to, target, horizontal);
    if (old_grid.step == grid.step) continue;
    // Between two subsampled grids, the coarser one alone says where its samples lie.
    const Grid coarse = old_grid.step > grid.step ? old_grid : grid;
    const double ratio = 1.0 * coarse.step / std::min(old_grid.step, grid.step);
    const double first = coarse.first == 0 ? 0 : (ratio - 1) / 2;
    const PlaneShape shape = to.plane_shape(target);
    image =
        weighted(image, horizontal, horizontal ? shape.width : shape.height, [&](int out, int in) {
          if (old_grid.step > grid.step)
            return std::max(0.0, 1 - std::abs((out - first) / ratio - in));
          return std::clamp((ratio + 1) / 2 - std::abs(out * ratio + first - in), 0.0, 1.0);
        });
  }
  return image;
}

Image shown(Image stored, Orientation orientation) {
  if (orientation.mirrored) {
    stored = generate(stored.width, stored.height,
                      [&](int x, int y) { return stored.at(stored.width - 1 - x, y); });
  }
  for (int turn = 0; turn < orientation.quarter_turns; ++turn) {
    stored = generate(stored.height, stored.width,
                      [&](int x, int y) { return stored.at(y, stored.height - 1 - x); });
  }
  return stored;
}

Picture resized(const Picture& picture, const FrameFormat& from, int width, int height) {
  Picture result = picture;
  for (int plane = 0; plane < from.plane_count(); ++plane) {
    for (const bool horizontal : {true, false}) {
      const Grid grid = grid_of(from, plane, horizontal);
      const int size = horizontal ? width : height;
      const double scale = 1.0 * (horizontal ? from.width : from.height) / size;
      result[plane] =
          weighted(result[plane], horizontal, ceil_div(size, grid.step), [&](int out, int in) {
            const double luma_position = (out * grid.step + grid.first + 0.5) * scale - 0.5;
            const double d =
                std::abs((luma_position - grid.first) / grid.step - in) / std::max(scale, 1.0);
            if (d >= 2) return 0.0;
            return d < 1 ? (3 * d * d * d - 5 * d * d + 2) / 2
                         : (-d * d * d + 5 * d * d - 8 * d + 4) / 2;
          });
    }
    result[plane] = saturated(result[plane], from.max_value());
  }
  return result;
}

Picture warped(const Picture& picture, const FrameFormat& format, std::complex<double> centre,
               std::complex<double> turn) {
  const double middle_x = (format.width - 1) / 2.0;
  const double middle_y = (format.height - 1) / 2.0;
  const double aspect = format.pixel_aspect();
  Picture result;
  for (const Image& image : picture) {
    const Grid columns = grid_of(format, static_cast<int>(result.size()), true);
    const Grid rows = grid_of(format, static_cast<int>(result.size()), false);
    const auto sample = [&](int x, int y) {
      const std::complex<double> point((columns.first + x * columns.step - middle_x) * aspect,
                                       rows.first + y * rows.step - middle_y);
      const std::complex<double> seen = centre + turn * point;
      return interpolated(image, (seen.real() / aspect + middle_x - columns.first) / columns.step,
                          (seen.imag() + middle_y - rows.first) / rows.step);
    };
    result.push_back(saturated(generate(image.width, image.height, sample), format.max_value()));
  }
  return result;
}

}  // namespace framepipe::reference
