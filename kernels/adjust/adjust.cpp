#include "kernels/adjust/adjust.h"

#include <array>
#include <numbers>

#include "kernels/common/planes.h"
#include "kernels/common/scratch.h"

namespace framepipe::kernels {
namespace {

struct AdjustBuffers {
  Thumbnail* thumbnails;
  CellSurvey* surveys;
  AutomaticGains* gains;
  AdjustCurves* curves;
  std::byte* smoother;

  AdjustBuffers(Scratch& scratch, const CellGrid& grid, int frames)
      : thumbnails(scratch.array<Thumbnail>(frames)),
        surveys(scratch.array<CellSurvey>(std::size_t{1} * frames * grid.cells())),
        gains(scratch.array<AutomaticGains>(frames)),
        curves(scratch.array<AdjustCurves>(frames)),
        smoother(scratch.bytes(TableSmoother::scratch_bytes(frames))) {}
};

ChooseGains limits_for(const AdjustSpec& spec, const FrameFormat& format) {
  return {.cells = CellGrid(format).cells(),
          .gamma = SdrView(format.color).gamma,
          .max_balancing = static_cast<float>(spec.max_balancing * std::numbers::ln2),
          .max_brightening = static_cast<float>(spec.max_brightening * std::numbers::ln2),
          .max_enriching = static_cast<float>(std::log(spec.max_enriching))};
}

FitCurves curves_for(const AdjustSpec& spec, const FrameFormat& format) {
  FitCurves fit{.transfer = {format.color.transfer},
                .exposure = static_cast<float>(std::exp2(spec.exposure)),
                .contrast = static_cast<float>(spec.contrast),
                .saturation = static_cast<float>(spec.saturation),
                .to_codes = codes_from_rgb(format).to_floats(),
                .to_grey_codes = codes_from_rgb(format).after(luma_from_rgb(format)).to_floats()};
  const std::array<double, 3> neutral = black_body_color(kNeutralKelvin, format.color);
  const std::array<double, 3> light = black_body_color(spec.kelvin, format.color);
  for (int c = 0; c < 3; ++c) {
    const double gain = neutral[c] / light[c] * (c == 1 ? std::exp2(-spec.tint) : 1);
    fit.balance[c] = format.model == ColorModel::kGray ? 1 : static_cast<float>(gain);
    fit.luminance[c] = static_cast<float>(xyz_from_rgb(format.color).rows[1][c]);
  }
  return fit;
}

}  // namespace

Adjuster::Adjuster(const AdjustSpec& spec, const FrameFormat& format, Device& device)
    : grid_(format),
      choose_(limits_for(spec, format)),
      fit_(curves_for(spec, format)),
      to_rgb_(rgb_from_codes(format).to_floats()) {
  if (!spec.is_automatic()) {
    AdjustCurves curves{};
    FitCurves fit = fit_;
    fit.curves = &curves;
    for (int item = 0; item < FitCurves::kItems; ++item) fit(0, item);
    fixed_curves_ = device.upload<AdjustCurves>({&curves, 1});
  } else if (spec.smooth_seconds > 0) {
    constexpr float kSlack = 0.1F * AutomaticGains::kUnit;
    smoother_.emplace(spec.smooth_seconds, AutomaticGains::kEntries, format.nominal_range(), device,
                      kSlack);
  }
}

std::size_t Adjuster::scratch_bytes(int frames) const {
  if (fixed_curves_) return 0;
  Scratch scratch;
  const AdjustBuffers buffers(scratch, grid_, frames);
  return scratch.used();
}

void Adjuster::run(Stream& stream, const Batch& input, const Batch& output,
                   std::byte* scratch_memory) {
  if (fixed_curves_) {
    const auto* curves = reinterpret_cast<const AdjustCurves*>(fixed_curves_.get());
    return map_pixels(stream, input, output, AdjustPixels{to_rgb_, curves});
  }
  const int frames = input.size();
  Scratch scratch(scratch_memory);
  const AdjustBuffers buffers(scratch, grid_, frames);
  make_thumbnails(stream, input, buffers.thumbnails);
  launch_crews(stream, frames, grid_.cells(),
               SurveyCell{grid_, buffers.thumbnails, buffers.surveys});
  ChooseGains choose = choose_;
  choose.surveys = buffers.surveys;
  choose.gains = buffers.gains;
  launch_crews(stream, frames, 1, choose);
  if (smoother_) {
    smoother_->run(stream, input.planes[brightness_plane(input.format)], input.frames,
                   reinterpret_cast<std::uint16_t*>(buffers.gains), buffers.smoother);
  }
  FitCurves fit = fit_;
  fit.automatic = buffers.gains;
  fit.curves = buffers.curves;
  launch_each(stream, frames, FitCurves::kItems, fit);
  map_pixels(
      stream, input, output,
      AdjustPixels{.to_rgb = to_rgb_, .curves = buffers.curves, .has_curves_per_frame = true});
}

}  // namespace framepipe::kernels
