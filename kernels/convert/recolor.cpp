#include "kernels/convert/recolor.h"

#include <cmath>

#include "kernels/common/planes.h"
#include "kernels/convert/color.h"

namespace framepipe::kernels {
namespace {

/// Clears what rounding leaves of a whole number after a matrix meets its inverse.
double snapped(double value) {
  return std::abs(value - std::round(value)) < 1e-9 ? std::round(value) : value;
}

PlaneRecipe recipe_for(const FrameFormat& from, const FrameFormat& to, int plane) {
  PlaneRecipe recipe;
  if (plane < to.color_planes()) {
    const std::array<double, 4> row = codes_from_codes(from, to).rows[plane];
    recipe = {{snapped(row[0]), snapped(row[1]), snapped(row[2])}, snapped(row[3])};
  } else if (from.has_alpha) {
    recipe.weights[from.color_planes()] = static_cast<double>(to.max_value()) / from.max_value();
  } else {
    recipe.offset = to.max_value();
  }
  return recipe;
}

GridStep step_between(int source_shift, double source_lead, int target_shift, double target_lead) {
  const int shift = source_shift - target_shift;
  return {shift, static_cast<float>(shift > 0 ? source_lead : shift < 0 ? target_lead : 0)};
}

Regridded on_grid_of(const Batch& from, int source, const FrameFormat& to, int plane) {
  const FrameFormat& format = from.format;
  return {from.planes[source],
          step_between(shift_x_of(format, source), chroma_lead_x(format), shift_x_of(to, plane),
                       chroma_lead_x(to)),
          step_between(shift_y_of(format, source), chroma_lead_y(format), shift_y_of(to, plane),
                       chroma_lead_y(to))};
}

}  // namespace

Recolorer::Recolorer(const FrameFormat& from, const FrameFormat& to) : from_(from), to_(to) {
  for (int plane = 0; plane < to.plane_count(); ++plane)
    recipes_[plane] = recipe_for(from, to, plane);
}

bool Recolorer::keeps_plane(int plane) const {
  std::array<double, kMaxPlanes> identity{};
  identity[plane] = 1;
  const PlaneRecipe& recipe = recipes_[plane];
  return recipe.weights == identity && recipe.offset == 0 && from_.depth == to_.depth &&
         shift_x_of(from_, plane) == shift_x_of(to_, plane) &&
         shift_y_of(from_, plane) == shift_y_of(to_, plane);
}

void Recolorer::run(Stream& stream, const Batch& source, int plane, const Plane& target) const {
  const PlaneRecipe& recipe = recipes_[plane];
  MixPlanes mix{target, to_.max_value(), static_cast<float>(recipe.offset)};
  for (int term = 0; term < kMaxPlanes; ++term) {
    if (recipe.weights[term] == 0) continue;
    mix.add_term(static_cast<float>(recipe.weights[term]), on_grid_of(source, term, to_, plane));
  }
  launch(stream, mix);
}

MixPlanes luma_mix(const Batch& source, const Plane& target, int depth, int shrink) {
  FrameFormat gray = source.format;
  gray.model = ColorModel::kGray;
  const PlaneRecipe recipe = recipe_for(source.format, gray, 0);
  MixPlanes kernel{target, (1 << depth) - 1};
  for (int plane = 0; plane < kMaxPlanes; ++plane) {
    if (recipe.weights[plane] == 0) continue;
    kernel.add_term(static_cast<float>(std::ldexp(recipe.weights[plane], depth - gray.depth)),
                    {source.planes[plane], {-shrink}, {-shrink}});
  }
  return kernel;
}

}  // namespace framepipe::kernels
