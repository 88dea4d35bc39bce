#include "kernels/convert/recolor.h"

#include <cmath>
#include <vector>

#include "kernels/convert/color.h"
#include "kernels/light_operator.h"
#include "kernels/planes.h"

namespace framepipe {
namespace {

/// One plane of the result as a sum of the source's planes.
struct PlaneRecipe {
  std::array<double, kMaxPlanes> weights{};
  double offset = 0;
};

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

bool keeps_plane(const PlaneRecipe& recipe, const FrameFormat& from, const FrameFormat& to,
                 int plane) {
  std::array<double, kMaxPlanes> identity{};
  identity[plane] = 1;
  return recipe.weights == identity && recipe.offset == 0 && from.depth == to.depth &&
         shift_x_of(from, plane) == shift_x_of(to, plane) &&
         shift_y_of(from, plane) == shift_y_of(to, plane);
}

}  // namespace

std::unique_ptr<Operator> make_recolor(const FrameFormat& from, const FrameFormat& to) {
  std::vector<PlaneRecipe> recipes;
  PlaneSet shared;
  for (int plane = 0; plane < to.plane_count(); ++plane) {
    recipes.push_back(recipe_for(from, to, plane));
    shared[plane] = keeps_plane(recipes.back(), from, to, plane);
  }
  return make_light_operator(
      to, shared,
      [to, recipes](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const PlaneRecipe& recipe = recipes[plane];
        MixPlanes job{output.planes[plane], to.max_value(), static_cast<float>(recipe.offset)};
        for (int source = 0; source < kMaxPlanes; ++source) {
          if (recipe.weights[source] == 0) continue;
          job.add_term(static_cast<float>(recipe.weights[source]),
                       on_grid_of(input, source, to, plane));
        }
        run_job(stream, job);
      });
}

MixPlanes luma_job(const Batch& source, const Plane& target, int depth, int shrink) {
  FrameFormat gray = source.format;
  gray.model = ColorModel::kGray;
  const PlaneRecipe recipe = recipe_for(source.format, gray, 0);
  MixPlanes job{target, (1 << depth) - 1};
  for (int plane = 0; plane < kMaxPlanes; ++plane) {
    if (recipe.weights[plane] == 0) continue;
    job.add_term(static_cast<float>(std::ldexp(recipe.weights[plane], depth - gray.depth)),
                 {source.planes[plane], {-shrink}, {-shrink}});
  }
  return job;
}

}  // namespace framepipe
