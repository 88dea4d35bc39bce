#include "pipeline/engine/graph.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "stages/common/conversions.h"

namespace framepipe::pipeline {
namespace {

Graph::Timing timing_after(const Graph::Step& step, Graph::Timing timing) {
  timing.frames_held += step.op->window().future;
  if (const stages::Selector* selector = step.selector()) {
    const double seconds = selector->group_seconds();
    timing.frames_held += 1;
    timing.is_selected = true;
    timing.selection_seconds = std::max(timing.selection_seconds, seconds);
    if (seconds > 0) timing.frame_rate = std::min(timing.frame_rate, 1 / seconds);
  }
  return timing;
}

std::optional<media::Framing> framing_after(const stages::OperatorOutput& output,
                                            const FrameFormat& input,
                                            const std::optional<media::Framing>& before) {
  if (!before || !output.is_one_view) return std::nullopt;
  if (!output.region) return before;
  const double width = input.orientation.swaps_axes() ? input.height : input.width;
  const double height = input.orientation.swaps_axes() ? input.width : input.height;
  const stages::Region& region = *output.region;
  return before->narrowed({region.x / width, region.y / height, region.width / width,
                           region.height / height, output.steers_view});
}

}  // namespace

Graph::Graph(const FrameFormat& input, Device& device, double frame_rate,
             stages::Positions positions)
    : device_(device),
      positions_(std::move(positions)),
      formats_{input},
      timings_{{.frame_rate = frame_rate}},
      framings_{media::Framing{}} {}

std::optional<media::Framing> Graph::framing(Slot slot) const {
  // The slot still remembers its framing, which an inverse transform brings back.
  const std::optional<Coefficients>& coefficients = format(slot).coefficients;
  return coefficients && coefficients->wavelet_levels > 0 ? std::nullopt : framings_[slot];
}

std::vector<Graph::Slot> Graph::append(std::span<const StageUse> chain, std::vector<Slot> levels) {
  for (const StageUse& use : chain) levels = add_stage(use, std::move(levels));
  return levels;
}

void Graph::add_tap(Tap wanted) {
  wanted.slot = convert(wanted.slot, wanted.format);
  taps_.push_back(wanted);
}

std::vector<Graph::Slot> Graph::add_stage(const StageUse& use, std::vector<Slot> levels) {
  std::vector<FrameFormat> formats;
  for (Slot& level : levels) {
    if (use.stage->input == stages::StageInput::kDrawn)
      level = convert(level, stages::drawn(format(level)));
    formats.push_back(format(level));
  }
  const auto stage = static_cast<int>(stage_names_.size());
  stage_names_.emplace_back(use.stage->name);
  const double frame_rate = timing(levels.front()).frame_rate;
  if (use.stage->create_meter != nullptr) {
    for (Slot& level : levels)
      level =
          add_step(stage, use.create_meter(format(level), device_, frame_rate), {level}).front();
  }
  if (use.stage->levels == stages::LevelRole::kJoins) {
    return add_step(stage, use.create(formats, device_, frame_rate, positions_), levels);
  }
  std::vector<Slot> results;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto made =
        add_step(stage, use.create({&formats[i], 1}, device_, frame_rate, positions_), {levels[i]});
    results.insert(results.end(), made.begin(), made.end());
  }
  return results;
}

std::vector<Graph::Slot> Graph::add_step(int stage, std::unique_ptr<stages::Operator> op,
                                         std::vector<Slot> inputs) {
  if (inputs.size() > 1 && !op->window().is_empty())
    throw std::logic_error("an operator that joins levels cannot have a window");
  Step& step = steps_.emplace_back(Step{stage, std::move(op), std::move(inputs)});
  const Timing after = timing_after(step, timing(step.inputs.front()));
  for (const stages::OperatorOutput& output : step.op->outputs()) {
    step.outputs.push_back(slot_count());
    formats_.push_back(output.format);
    timings_.push_back(after);
    framings_.push_back(
        framing_after(output, format(step.inputs.front()), framings_[step.inputs.front()]));
  }
  return step.outputs;
}

Graph::Slot Graph::convert(Slot from, const FrameFormat& to) {
  if (format(from) == to) return from;
  for (const Converted& earlier : converted_) {
    if (earlier.from == from && earlier.format == to) return earlier.result;
  }
  Slot result = from;
  for (stages::Conversion& conversion : stages::plan_conversions(format(from), to)) {
    const auto stage =
        static_cast<int>(std::find(stage_names_.begin(), stage_names_.end(), conversion.name) -
                         stage_names_.begin());
    if (stage == std::ssize(stage_names_)) stage_names_.emplace_back(conversion.name);
    result = add_step(stage, std::move(conversion.op), {result}).front();
  }
  if (!to.coefficients) framings_[result] = framing(from);
  converted_.push_back({from, to, result});
  return result;
}

}  // namespace framepipe::pipeline
