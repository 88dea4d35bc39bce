#include "kernels/dehaze/dehaze.h"

#include "kernels/common/planes.h"
#include "kernels/common/scratch.h"

namespace framepipe::kernels {
namespace {

struct DehazeBuffers {
  Thumbnail* thumbnails;
  HazeWork* works;
  std::uint16_t* tables;
  HazePatches* patches;
  std::byte* smoother;

  DehazeBuffers(Scratch& scratch, const CellGrid& grid, int frames)
      : thumbnails(scratch.array<Thumbnail>(frames)),
        works(scratch.array<HazeWork>(frames)),
        tables(scratch.array<std::uint16_t>(std::size_t{1} * frames * haze_table_entries(grid))),
        patches(scratch.array<HazePatches>(frames)),
        smoother(scratch.bytes(TableSmoother::scratch_bytes(frames))) {}
};

void estimate_haze(Stream& stream, const Batch& input, float strength,
                   const DehazeBuffers& buffers) {
  const HazeTask task{CellGrid(input.format), buffers.thumbnails, buffers.works};
  const int frames = input.size();
  const int cells = task.grid.cells();
  make_thumbnails(stream, input, buffers.thumbnails);
  launch_crews(stream, frames, cells, SummarizeCell{task});
  launch_crews(stream, frames, 1, FindAirlight{task});
  launch_crews(stream, frames, cells, FindDark{task});
  launch_each(stream, frames, HazeWork::kBalls, RaiseBall{{task}});
  launch_crews(stream, frames, cells, TraceEnvelope{{task}});
  launch_crews(stream, frames, cells, JudgeVeil{task});
  launch_crews(stream, frames, cells, GatherTexture{task});
  launch_each(stream, frames, cells * kHazeLevels, SpreadVeil{task});
  launch_each(stream, frames, cells,
              WriteGains{task, SdrView(input.format.color), strength, buffers.tables});
}

void remove_haze(Stream& stream, const Batch& input, const Batch& output,
                 const DehazeBuffers& buffers) {
  const FrameFormat& format = input.format;
  const CellGrid grid(format);
  const ColorMap to_level = luma_from_rgb(format);
  launch_each(stream, input.size(), grid.cells() * HazePatches::kPerCell,
              MakePatch{grid, codes_from_rgb(format).to_floats(), to_level.to_floats(),
                        buffers.tables, buffers.patches});
  DehazePixels map{
      .grid = grid,
      .cells_per_column = static_cast<float>(grid.columns) / static_cast<float>(format.width),
      .cells_per_row = static_cast<float>(grid.rows) / static_cast<float>(format.height),
      .to_level = to_level.after(rgb_from_codes(format)).to_floats(),
      .frames = buffers.patches};
  const CodeRange range = format.nominal_range();
  std::fill_n(map.white, luma_planes(format), static_cast<float>(range.hi - range.lo));
  map_pixels(stream, input, output, map);
}

}  // namespace

Dehazer::Dehazer(const FrameFormat& format, double strength, double smooth_seconds, Device& device)
    : grid_(format), strength_(static_cast<float>(strength)) {
  constexpr float kSlack = 0.16F * kGainUnit;
  if (smooth_seconds > 0) {
    smoother_.emplace(smooth_seconds, haze_table_entries(grid_), format.nominal_range(), device,
                      kSlack);
  }
}

std::size_t Dehazer::scratch_bytes(int frames) const {
  Scratch scratch;
  const DehazeBuffers buffers(scratch, grid_, frames);
  return scratch.used();
}

void Dehazer::run(Stream& stream, const Batch& input, const Batch& output,
                  std::byte* scratch_memory) {
  Scratch scratch(scratch_memory);
  const DehazeBuffers buffers(scratch, grid_, input.size());
  estimate_haze(stream, input, strength_, buffers);
  if (smoother_) {
    smoother_->run(stream, input.planes[brightness_plane(input.format)], input.frames,
                   buffers.tables, buffers.smoother);
  }
  remove_haze(stream, input, output, buffers);
}

}  // namespace framepipe::kernels
