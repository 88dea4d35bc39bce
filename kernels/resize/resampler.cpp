#include "kernels/resize/resampler.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/border.h"
#include "kernels/common/row_kernel.h"
#include "kernels/convert/color.h"

namespace framepipe::kernels {
namespace {

double catmull_rom(double distance) {
  const double d = std::abs(distance);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
}

}  // namespace

Resampler::Resampler(const FrameFormat& from, int width, int height, Device& device) : from_(from) {
  horizontal_.push_back(make_axis(from.width, width, 0, 0, device));
  vertical_.push_back(make_axis(from.height, height, 0, 0, device));
  if (from.model != ColorModel::kYuv) return;
  horizontal_.push_back(
      make_axis(from.width, width, from.chroma_shift_x, chroma_lead_x(from), device));
  vertical_.push_back(
      make_axis(from.height, height, from.chroma_shift_y, chroma_lead_y(from), device));
}

Resampler::Axis Resampler::make_axis(int from, int to, int shift, double lead, Device& device) {
  const int inputs = ceil_div(from, 1 << shift);
  const int outputs = ceil_div(to, 1 << shift);
  const double scale = static_cast<double>(from) / to;
  const double widening = std::max(scale, 1.0);
  const double phase = 0.5 - lead / (1 << shift);
  const int reach = static_cast<int>(std::ceil(4 * widening));
  const int taps = std::min(reach, inputs);

  std::vector<int> first(outputs);
  std::vector<float> weights(static_cast<std::size_t>(taps) * outputs);
  for (int i = 0; i < outputs; ++i) {
    const double centre = (i + phase) * scale - phase;
    const int start = static_cast<int>(std::floor(centre - 2 * widening)) + 1;
    first[i] = std::clamp(start, 0, inputs - taps);
    std::vector<double> folded(taps);
    double sum = 0;
    for (int input = start; input < start + reach; ++input) {
      const double weight = catmull_rom((input - centre) / widening);
      folded[clamp_index(input, inputs) - first[i]] += weight;
      sum += weight;
    }
    for (int tap = 0; tap < taps; ++tap)
      weights[tap * outputs + i] = static_cast<float>(folded[tap] / sum);
  }

  Axis axis{device.upload<int>(first), device.upload<float>(weights)};
  axis.taps = {reinterpret_cast<const int*>(axis.first.get()),
               reinterpret_cast<const float*>(axis.weights.get()), outputs, taps};
  return axis;
}

std::size_t Resampler::scratch_bytes(int frames) const {
  return stacked_bytes({from_.width, vertical_.front().taps.size, SampleType::kF32}, frames);
}

void Resampler::run(Stream& stream, int plane, const Plane& source, const Plane& target,
                    std::byte* scratch) const {
  const int grid = from_.is_chroma(plane) ? 1 : 0;
  const Plane between =
      stack_at(scratch, {source.width, target.height, SampleType::kF32}, source.frames);
  launch(stream, extent_of(between), ResampleColumns{source, between, vertical_[grid].taps});
  launch(stream, extent_of(target),
         ResampleRows{between, target, horizontal_[grid].taps, from_.max_value()});
}

}  // namespace framepipe::kernels
