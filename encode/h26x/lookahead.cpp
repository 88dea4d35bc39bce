#include "encode/h26x/lookahead.h"

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/common/scratch.h"

namespace framepipe::encode::h26x {
namespace {

/// How many frames past a group are looked at before it is coded.
int frames_ahead(const Settings& settings) { return settings.zero_delay ? 0 : 24; }

/// Adds the frames between two pictures as B-frames, the middle one first.
void add_pyramid(Group& group, std::span<const Frame> frames, std::array<int, 2> references,
                 int layer) {
  if (frames.empty()) return;
  const std::size_t middle = (frames.size() - 1) / 2;
  const auto place = static_cast<int>(group.pictures.size());
  group.pictures.push_back({frames[middle], PictureType::kB, layer, frames.size() > 1, references});
  add_pyramid(group, frames.first(middle), {references[0], place}, layer + 1);
  add_pyramid(group, frames.subspan(middle + 1), {place, references[1]}, layer + 1);
}

}  // namespace

FrameLayout lay_out_frame(const FrameFormat& format) {
  // At this many blocks, a full search of the top level covers a tenth of the frame each way.
  constexpr int kTopBlocks = 14;
  FrameLayout layout{.columns = ceil_div(format.width, kCellSize),
                     .rows = ceil_div(format.height, kCellSize),
                     .fine_bits = format.depth - 8};
  kernels::Scratch scratch;
  const auto reserve = [&](std::size_t bytes) {
    const std::size_t offset = scratch.used();
    scratch.bytes(bytes);
    return offset;
  };
  for (int plane = 0; plane < 3; ++plane) {
    const int side = plane == 0 ? kCellSize : kCellSize / 2;
    layout.pitches[plane] = round_up(side * layout.columns, 32);
    const std::size_t bytes = std::size_t{1} * layout.pitches[plane] * side * layout.rows;
    layout.planes[plane] = reserve(bytes);
    layout.fine_planes[plane] = reserve(layout.fine_bits > 0 ? bytes : 0);
  }
  for (FrameLayout::Level& level : layout.levels) {
    level.width = ceil_div(layout.columns, 1 << layout.level_count);
    level.height = ceil_div(layout.rows, 1 << layout.level_count);
    ++layout.level_count;
    level.pitch = 8 * level.width + 2 * kLevelPadding;
    level.origin = reserve(std::size_t{1} * level.pitch * (8 * level.height + 2 * kLevelPadding)) +
                   kLevelPadding * (level.pitch + 1);
    for (std::size_t& list : level.vectors)
      list = reserve(sizeof(Vector) * level.width * level.height);
    if (std::max(level.width, level.height) <= kTopBlocks) break;
  }
  const std::size_t cells = std::size_t{1} * layout.columns * layout.rows;
  layout.cells = reserve(cells * sizeof(Cell));
  layout.qp_offsets = reserve(cells * sizeof(std::int16_t));
  layout.inherited = reserve(cells * sizeof(std::uint32_t));
  layout.costs = reserve(sizeof(FrameCosts));
  layout.bytes = scratch.used();
  return layout;
}

int Lookahead::most_frames(const Settings& settings) {
  // The groups that wait, the frames that are in none yet, and the anchor before them all.
  return frames_ahead(settings) + 3 * settings.longest_group() + 1;
}

Lookahead::Lookahead(const Settings& settings, Device& device)
    : settings_(settings),
      layout_(lay_out_frame(settings.format)),
      pool_(device.make_pool(device.space())),
      downloaded_costs_(device.allocate(MemorySpace::kHost, kMaxLaunchFrames * sizeof(FrameCosts))),
      queue_(device, /*is_urgent=*/true) {}

void Lookahead::push(const Batch& batch, int index) {
  const Frame frame{frames_pushed_++, pool_.acquire(layout_.bytes)};
  CopyIn copy{.columns = layout_.columns, .rows = layout_.rows, .fine_bits = layout_.fine_bits};
  const FrameView view{layout_, frame.memory.get()};
  for (int plane = 0; plane < 3; ++plane) {
    copy.from[plane] = batch.planes[plane].frame_range(index, 1);
    copy.to.planes[plane] = view.plane(plane);
    copy.fine.planes[plane] = view.fine_plane(plane);
  }
  launch(queue_.stream(), {2 * layout_.columns, kCellSize * layout_.rows, 3}, copy);
  arrivals_.push_back({frame});
  if (std::ssize(arrivals_) == settings_.longest_group()) form_group();
}

void Lookahead::finish() {
  is_finished_ = true;
  while (!arrivals_.empty()) form_group();
}

/// Compares each new frame with the one before it.
void Lookahead::analyse_arrivals() {
  FrameSet frames{layout_};
  for (int i = analysed_; i < std::ssize(arrivals_); ++i) {
    const Frame& frame = arrivals_[i].frame;
    const Frame& before = i > analysed_ ? arrivals_[i - 1].frame : last_analysed_;
    frames.entries[frames.count++] = {frame.memory.get(), {before.memory.get()}};
  }
  if (frames.count == 0) return;
  for (int level = 0; level < layout_.level_count; ++level) {
    const FrameLayout::Level& shape = layout_.levels[level];
    launch(queue_.stream(), {shape.pitch / 8, 8 * shape.height + 2 * kLevelPadding, frames.count},
           Halve{frames, level});
  }
  launch(queue_.stream(), {layout_.columns, layout_.rows, frames.count}, MeasureTexture{frames});
  measure_motion(frames);

  for (const FrameCosts& costs : download_costs(frames)) {
    // Noise is new in every frame, so a cut is where the new share is large and has leapt. It must
    // pass several frames' shares, since a repeated frame has nothing new.
    constexpr double kNoveltyOfCut = 0.7;
    constexpr double kLeapOfCut = 0.25;
    const double novelty = static_cast<double>(costs.inter) / costs.intra;
    Arrival& arrival = arrivals_[analysed_++];
    arrival.starts_scene =
        novelty > kNoveltyOfCut && novelty > std::ranges::max(novelties_) + kLeapOfCut;
    novelties_[arrival.frame.number % novelties_.size()] = novelty;
  }
  last_analysed_ = arrivals_.back().frame;
}

void Lookahead::form_group() {
  analyse_arrivals();
  const auto is_key = [&](const Arrival& arrival) {
    const std::int64_t number = arrival.frame.number;
    return number == 0 || arrival.starts_scene || number - last_key_ >= settings_.gop;
  };
  // GOPs are closed, so a key frame is a group by itself.
  const bool starts_gop = is_key(arrivals_.front());
  const bool follows_on =
      last_anchor_.memory && !arrivals_.front().starts_scene && settings_.gop > 1;
  std::vector<Frame> frames;
  do {
    frames.push_back(std::move(arrivals_.front().frame));
    arrivals_.pop_front();
    --analysed_;
  } while (!starts_gop && !arrivals_.empty() && !is_key(arrivals_.front()));
  if (starts_gop) last_key_ = frames.back().number;

  Group& group = groups_.emplace_back();
  group.last_anchor = std::exchange(last_anchor_, frames.back());
  group.pictures.push_back(
      {.frame = frames.back(),
       .type = starts_gop ? PictureType::kI : PictureType::kP,
       .references = {follows_on ? Picture::kLastAnchor : Picture::kNone, Picture::kNone}});
  add_pyramid(group, std::span(frames).first(frames.size() - 1), {Picture::kLastAnchor, 0}, 1);
  measure_motion(frames_of(group));
}

void Lookahead::measure_motion(const FrameSet& frames) {
  Stream& stream = queue_.stream();
  for (int level = layout_.level_count - 1; level >= 0; --level) {
    const FrameLayout::Level& shape = layout_.levels[level];
    launch(stream, {shape.width, shape.height, 2 * frames.count}, SearchLevel{frames, level});
  }
  launch(stream, {1, 1, frames.count}, ClearCosts{frames});
  launch(stream, {layout_.columns, layout_.rows, frames.count}, MeasurePrediction{frames});
}

std::vector<FrameCosts> Lookahead::download_costs(const FrameSet& frames) {
  static_assert(kMaxLaunchFrames <= GatherWords::kMaxRuns);
  GatherWords download{.to = reinterpret_cast<std::uint32_t*>(downloaded_costs_.get()),
                       .words = sizeof(FrameCosts) / sizeof(std::uint32_t)};
  for (int i = 0; i < frames.count; ++i)
    download.from[i] = frames.frame(i).array<std::uint32_t>(layout_.costs);
  launch(queue_.stream(), {download.words, 1, frames.count}, download);
  queue_.wait();
  const auto* costs = reinterpret_cast<const FrameCosts*>(downloaded_costs_.get());
  return {costs, costs + frames.count};
}

std::optional<Group> Lookahead::pop() {
  if (groups_.empty()) return std::nullopt;
  const std::int64_t known = last_anchor_.number - groups_.front().pictures.front().frame.number;
  if (known < frames_ahead(settings_) && !is_finished_) return std::nullopt;

  propagate();
  Group group = std::move(groups_.front());
  groups_.pop_front();
  const FrameSet frames = frames_of(group);
  launch(queue_.stream(), {layout_.columns, layout_.rows, frames.count},
         SetQpOffsets{frames, group.pictures.front().type == PictureType::kI ? 1 : 0});
  const std::vector<FrameCosts> costs = download_costs(frames);
  for (std::size_t i = 0; i < costs.size(); ++i) group.pictures[i].costs = costs[i];
  return group;
}

/// Works back from the last frame that is known to the first group.
void Lookahead::propagate() {
  Stream& stream = queue_.stream();
  for (const Group& group : groups_) {
    const FrameSet frames = frames_of(group);
    launch(stream, {layout_.columns, layout_.rows, frames.count}, ClearWorth{frames});
  }
  for (std::size_t left = groups_.size(); left > 0; --left) {
    const Group& group = groups_[left - 1];
    for (int layer = group.layer_count() - 1; layer >= 0; --layer) {
      const FrameSet frames = frames_of(group, layer);
      launch(stream, {layout_.columns, layout_.rows, frames.count}, Propagate{frames});
    }
  }
}

FrameSet Lookahead::frames_of(const Group& group, std::optional<int> layer) const {
  const auto memory_of = [&](int place) -> std::byte* {
    const Frame* frame = group.frame_at(place);
    return frame != nullptr ? frame->memory.get() : nullptr;
  };
  FrameSet frames{layout_};
  for (const Picture& picture : group.pictures) {
    if (layer && picture.layer != *layer) continue;
    frames.entries[frames.count++] = {
        picture.frame.memory.get(),
        {memory_of(picture.references[0]), memory_of(picture.references[1])}};
  }
  return frames;
}

}  // namespace framepipe::encode::h26x
