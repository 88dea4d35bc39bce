#include "kernels/motion/field.h"

#include "kernels/common/planes.h"
#include "kernels/common/row_kernel.h"
#include "kernels/motion/search.h"

namespace framepipe::kernels {
namespace {

/// Small enough to try every shift of.
constexpr int kCoarsestSide = 64;

/// The finest level starts close to the truth and has the most noise, so it only nudges its
/// vectors.
constexpr MatchBlock::Effort kEffort{.steps = 2, .damping = 0.4F};
constexpr MatchBlock::Effort kLastEffort{.steps = 1, .damping = 2};

int first_level_within(const std::vector<PlaneShape>& levels, int max_side) {
  const auto fits = [&](PlaneShape level) {
    return std::max(level.width, level.height) <= max_side;
  };
  return static_cast<int>(std::find_if(levels.begin(), levels.end(), fits) - levels.begin());
}

std::vector<PlaneShape> motion_levels(int width, int height) {
  std::vector<PlaneShape> levels;
  for (int step = 1; first_level_within(levels, kCoarsestSide) == std::ssize(levels); step *= 2) {
    levels.push_back({std::max(ceil_div(width, step), int{MatchBlock::kLeastSide}),
                      std::max(ceil_div(height, step), int{MatchBlock::kLeastSide}),
                      SampleType::kU16});
  }
  return levels;
}

}  // namespace

struct MotionSearch::Buffers {
  std::vector<Plane> levels;
  std::vector<MotionField> fields;  ///< for each level, and then for the shift of the whole
  float* scores;
  bool* is_cut;
};

MotionSearch::MotionSearch(const FrameFormat& format, int max_side)
    : levels_(motion_levels(format.width, format.height)),
      finest_(first_level_within(levels_, std::max(max_side, int{FindCut::kMaxSide}))),
      depth_(format.depth) {}

MotionField MotionSearch::field_of(int level) const {
  if (level > coarsest()) return {level, 1, 1};
  return {level, ceil_div(levels_[level].width, int{BlockMotion::kSide}),
          ceil_div(levels_[level].height, int{BlockMotion::kSide})};
}

MotionSearch::Buffers MotionSearch::lay_out(Scratch& scratch, const FramePairs& pairs) const {
  const auto count = static_cast<std::size_t>(pairs.size());
  Buffers buffers{.scores = scratch.array<float>(count * ScoreShift::kShifts),
                  .is_cut = scratch.array<bool>(count)};
  for (int level = 0; level <= coarsest(); ++level) {
    const bool is_made = level > 0 || finest_ == 0;
    buffers.levels.push_back(scratch.plane(levels_[level], is_made ? pairs.frames : 0));
  }
  for (int level = 0; level <= coarsest() + 1; ++level) {
    MotionField& field = buffers.fields.emplace_back(field_of(level));
    if (level >= finest_)
      field.blocks = scratch.array<BlockMotion>(count * field.rows * field.columns);
  }
  return buffers;
}

std::size_t MotionSearch::scratch_bytes(int frames, int neighbours) const {
  Scratch scratch;
  lay_out(scratch, {.frames = frames + neighbours, .count = frames, .past = neighbours});
  return scratch.used();
}

void MotionSearch::make_pyramids(Stream& stream, std::span<const Batch> frames,
                                 const Buffers& buffers) const {
  const float gain = kLevelRange / static_cast<float>(1 << depth_);
  for (int frame = 0; frame < std::ssize(frames); ++frame) {
    const Plane& source = frames[frame].planes[brightness_plane(frames[frame].format)];
    if (finest_ == 0) {
      const Plane whole = buffers.levels[0].frame_range(frame, 1);
      launch(stream, extent_of(whole), ReduceLevel<1>{source, whole, gain});
    } else {
      const Plane half = buffers.levels[1].frame_range(frame, 1);
      launch(stream, extent_of(half), ReduceLevel<2>{source, half, gain});
    }
  }
  for (int level = finest_ == 0 ? 1 : 2; level <= coarsest(); ++level) {
    const Plane& result = buffers.levels[level];
    launch(stream, extent_of(result), ReduceLevel<2>{buffers.levels[level - 1], result, 1});
  }
}

Motion MotionSearch::run(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
                         std::byte* scratch_memory) const {
  Scratch scratch(scratch_memory);
  const Buffers buffers = lay_out(scratch, pairs);
  make_pyramids(stream, frames, buffers);
  launch_crews(stream, pairs.size(), ScoreShift::kShifts,
               ScoreShift{pairs, buffers.levels.back(), buffers.scores});
  launch_crews(stream, pairs.size(), 1, ChooseShift{buffers.scores, buffers.fields.back()});

  const float code_value = kLevelRange / static_cast<float>(1 << depth_);
  for (int level = coarsest(); level >= finest_; --level) {
    const MotionField& field = buffers.fields[level];
    launch_tiles(stream, {field.columns, field.rows, pairs.size()},
                 MatchBlock{pairs, buffers.levels[level], buffers.fields[level + 1], field,
                            code_value * code_value / 8, level == finest_ ? kLastEffort : kEffort});
  }
  const MotionField& small = buffers.fields[first_level_within(levels_, FindCut::kMaxSide)];
  launch_crews(stream, pairs.size(), 1, FindCut{pairs, small, buffers.is_cut});
  return {buffers.fields[finest_], buffers.is_cut};
}

}  // namespace framepipe::kernels
