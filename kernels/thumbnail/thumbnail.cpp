#include "kernels/thumbnail/thumbnail.h"

#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {

SdrView::SdrView(const ColorTags& tags)
    : transfer{tags.transfer},
      converts(tags.is_hdr() || tags.transfer == ColorTags::kLinearTransfer),
      gamma(kDisplayGamma / (tags.transfer == ColorTags::kHlgTransfer ? kHlgSystemGamma : 1)),
      to_bt709(bt709_from_rgb(tags).to_floats()),
      from_bt709(bt709_from_rgb(tags).inverse().to_floats()) {}

CellGrid::CellGrid(const FrameFormat& format) {
  const int longer = std::max(format.width, format.height);
  const int along = std::clamp(longer / (2 * kSpots), 1, kMaxSide);
  const auto cells_in = [&](int side) { return std::max((side * along + longer / 2) / longer, 1); };
  columns = cells_in(format.width);
  rows = cells_in(format.height);
  spacing = static_cast<float>(kMaxSide) / static_cast<float>(along);
}

void make_thumbnails(Stream& stream, const Batch& input, Thumbnail* thumbnails) {
  const FrameFormat& format = input.format;
  const CellGrid grid(format);
  SampleSpot sample{.grid = grid,
                    .planes = format.color_planes(),
                    .shift_x = format.chroma_shift_x,
                    .shift_y = format.chroma_shift_y,
                    .to_rgb = rgb_from_codes(format).to_floats(),
                    .to_level = luma_from_rgb(format).after(rgb_from_codes(format)).to_floats(),
                    .view = SdrView(format.color),
                    .thumbnails = thumbnails};
  std::copy_n(input.planes.begin(), sample.planes, sample.sources);
  launch_each(stream, input.size(), grid.spots_across() * grid.spots_down(), sample);
  launch_crews(stream, input.size(), grid.spots_across() + grid.spots_down(),
               FindBars{grid, thumbnails});
}

}  // namespace framepipe::kernels
