#include "kernels/tonemap/tonemap.h"

#include <cmath>

namespace framepipe::kernels {

Tonemapper::Tonemapper(const FrameFormat& from, const FrameFormat& to, double white_nits,
                       Device& device) {
  using LightCurve = TonemapPixels::LightCurve;
  const Transfer transfer{from.color.transfer};
  LightCurve curve{};
  for (int segment = 0; segment < LightCurve::kSegments; ++segment)
    curve.fit(segment, 0, [&](float signal) { return transfer.to_light(signal); });
  curve_ = device.upload<LightCurve>({&curve, 1});

  const bool is_hlg = transfer.tag == ColorTags::kHlgTransfer;
  double gain = TonemapPixels::kDimming * kReferenceWhiteNits / white_nits;
  if (is_hlg) gain = std::pow(gain, 1.0 / kHlgSystemGamma);
  map_ = {.to_rgb = rgb_from_codes(from).to_floats(),
          .to_light = reinterpret_cast<const LightCurve*>(curve_.get()),
          .to_bt709 =
              ColorMap::scaling({gain, gain, gain}).after(bt709_from_rgb(from.color)).to_floats(),
          .to_codes = codes_from_rgb(to).to_floats(),
          .is_hlg = is_hlg};
}

void Tonemapper::run(Stream& stream, const Batch& input, const Batch& output) const {
  map_pixels(stream, input, output, map_);
}

}  // namespace framepipe::kernels
