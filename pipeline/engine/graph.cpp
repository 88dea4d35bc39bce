#include "pipeline/engine/graph.h"

#include <algorithm>
#include <utility>

#include "stages/common/conversions.h"

namespace framepipe {

Graph::Graph(const FrameFormat& input, Device& device) : device_(device), formats_{input} {}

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
    if (use.stage->input == StageInput::kDrawn) level = convert(level, drawn(format(level)));
    formats.push_back(format(level));
  }
  const auto stage = static_cast<int>(stage_names_.size());
  stage_names_.emplace_back(use.stage->name);
  if (use.stage->levels == LevelRole::kJoins) {
    return add_step(stage, use.create(formats, device_), levels);
  }
  std::vector<Slot> results;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto made = add_step(stage, use.create({&formats[i], 1}, device_), {levels[i]});
    results.insert(results.end(), made.begin(), made.end());
  }
  return results;
}

std::vector<Graph::Slot> Graph::add_step(int stage, std::unique_ptr<Operator> op,
                                         std::vector<Slot> inputs) {
  std::vector<Slot> outputs;
  for (const OperatorOutput& output : op->outputs()) {
    outputs.push_back(slot_count());
    formats_.push_back(output.format);
  }
  steps_.push_back({stage, std::move(op), std::move(inputs), outputs});
  return outputs;
}

Graph::Slot Graph::convert(Slot from, const FrameFormat& to) {
  if (format(from) == to) return from;
  for (const Converted& earlier : converted_) {
    if (earlier.from == from && earlier.format == to) return earlier.result;
  }
  Slot result = from;
  for (Conversion& conversion : plan_conversions(format(from), to)) {
    const auto stage =
        static_cast<int>(std::find(stage_names_.begin(), stage_names_.end(), conversion.name) -
                         stage_names_.begin());
    if (stage == std::ssize(stage_names_)) stage_names_.emplace_back(conversion.name);
    result = add_step(stage, std::move(conversion.op), {result}).front();
  }
  converted_.push_back({from, to, result});
  return result;
}

}  // namespace framepipe
