#include "kernels/tone/smoother.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/common/row_kernel.h"
#include "kernels/common/scratch.h"

namespace framepipe::kernels {
namespace {

struct SmootherBuffers {
  Sketch* sketches;
  int* scene_goes_on;

  SmootherBuffers(Scratch& scratch, int frames)
      : sketches(scratch.array<Sketch>(frames + 1)), scene_goes_on(scratch.array<int>(frames)) {}
};

}  // namespace

TableSmoother::TableSmoother(double seconds, int table_entries, CodeRange range, Device& device,
                             float slack)
    : seconds_(seconds),
      entries_(table_entries),
      range_(range),
      slack_(slack),
      table_(device.allocate(device.space(), table_entries * sizeof(SmoothEntry::State))),
      last_sketch_(device.allocate(device.space(), sizeof(Sketch))),
      state_is_written_(device.make_event()) {}

std::size_t TableSmoother::scratch_bytes(int frames) {
  Scratch scratch;
  const SmootherBuffers buffers(scratch, frames);
  return scratch.used();
}

double TableSmoother::advance_to(double frame_seconds) {
  const std::optional<double> last = std::exchange(last_frame_seconds_, frame_seconds);
  return last ? -std::expm1(-std::max(frame_seconds - *last, 0.0) / seconds_) : 1;
}

void TableSmoother::run(Stream& stream, const Plane& luma, std::span<const FrameInfo> frames,
                        std::uint16_t* tables, std::byte* scratch_memory) {
  Scratch scratch(scratch_memory);
  const SmootherBuffers buffers(scratch, luma.frames);
  launch_crews(stream, luma.frames, Sketch::kCells, SketchCell{luma, buffers.sketches + 1});
  stream.clear(buffers.scene_goes_on, luma.frames * sizeof(int));

  if (last_frame_seconds_) {
    stream.wait(*state_is_written_);
  } else {
    stream.clear(table_.get(), entries_ * sizeof(SmoothEntry::State));
    stream.clear(last_sketch_.get(), sizeof(Sketch));
  }
  stream.copy_bytes(last_sketch_.get(), buffers.sketches, sizeof(Sketch));
  stream.copy_bytes(buffers.sketches + luma.frames, last_sketch_.get(), sizeof(Sketch));
  launch_crews(stream, luma.frames, MatchScene::kTrials,
               MatchScene{buffers.sketches, static_cast<float>(range_.hi - range_.lo),
                          buffers.scene_goes_on});

  for (int first = 0; first < luma.frames; first += SmoothEntry::kMaxFrames) {
    SmoothEntry task{.states = reinterpret_cast<SmoothEntry::State*>(table_.get()),
                     .tables = tables + std::ptrdiff_t{first} * entries_,
                     .scene_goes_on = buffers.scene_goes_on + first,
                     .entries = entries_,
                     .frames = std::min(luma.frames - first, int{SmoothEntry::kMaxFrames}),
                     .slack = slack_};
    for (int i = 0; i < task.frames; ++i) task.shares[i] = advance_to(frames[first + i].seconds);
    launch_each(stream, 1, entries_, task);
  }
  stream.record(*state_is_written_);
}

}  // namespace framepipe::kernels
