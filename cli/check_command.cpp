#include <fmt/core.h>

#include "cli/commands.h"
#include "core/table.h"
#include "core/text.h"
#include "pipeline/command/results.h"
#include "pipeline/plan.h"

namespace framepipe::cli {
namespace {

std::string describe_recording(const media::Recording& recording) {
  std::string text = recording.format.describe();
  if (recording.is_photo) return text + ", a photo";
  text += fmt::format(", {:.5g} fps", recording.frame_rate.value());
  if (recording.is_live) text += ", live";
  if (recording.expected_frames)
    text += ", about " + text::counted(*recording.expected_frames, "frame");
  return text;
}

/// A row for each stage, with what it makes for its first level.
TableRows stage_rows(const pipeline::Graph& graph) {
  TableRows rows;
  for (int stage = 0; stage < std::ssize(graph.stage_names()); ++stage) {
    std::vector<pipeline::Graph::Slot> results;
    for (const pipeline::Graph::Step& step : graph.steps()) {
      if (step.stage == stage && step.meter() == nullptr)
        results.insert(results.end(), step.outputs.begin(), step.outputs.end());
    }
    const std::string times = results.size() > 1 ? fmt::format(" (x{})", results.size()) : "";
    rows.push_back({"stage", fmt::format("{} -> {}{}", graph.stage_names()[stage],
                                         graph.format(results.front()).describe(), times)});
  }
  return rows;
}

std::string describe_delay(int frames, const media::Recording& recording) {
  return fmt::format("{} ({:.0f} ms)", text::counted(frames, "frame"),
                     1000 * frames / recording.frame_rate.value());
}

/// How long the stages hold a frame on its way to `slot`.
std::string describe_look_ahead(const pipeline::Graph& graph, pipeline::Graph::Slot slot,
                                const media::Recording& recording) {
  const pipeline::Graph::Timing& timing = graph.timing(slot);
  if (timing.selection_seconds > 0)
    return fmt::format("up to {:g} s, to select each frame", timing.selection_seconds);
  if (timing.is_selected) return "as long as it takes to select each frame";
  if (timing.frames_held == 0) return "none: the chain does not look ahead";
  return describe_delay(timing.frames_held, recording) + ", which the chain looks ahead";
}

TableRows plan_rows(const pipeline::Plan& plan, const media::Recording& recording) {
  const pipeline::Graph& graph = plan.executor().graph();
  const Device& device = graph.device();
  TableRows rows{
      {"input", fmt::format("{}: {}", recording.path, describe_recording(recording))},
      {"back end", pipeline::describe_backend(device.backend(), device.name(), plan.sizes())},
      {"decoder", plan.decoder().name}};
  if (!plan.decoder().note.empty()) rows.push_back({"", plan.decoder().note});
  if (const int frames = plan.decoder().frames_delayed; frames > 0)
    rows.push_back({"delay", describe_delay(frames, recording) + ", for the decoder's threads"});
  const TableRows stages = stage_rows(graph);
  rows.insert(rows.end(), stages.begin(), stages.end());
  for (std::size_t i = 0; i < plan.outputs().size(); ++i) {
    const pipeline::Plan::Output& output = plan.outputs()[i];
    rows.push_back({"output", fmt::format("{}: {}", output.target.path.string(),
                                          output.sink->format().describe())});
    rows.push_back({"encoder", output.sink->encoder_name()});
    for (const encode::SkippedEncoder& skipped : output.sink->skipped_encoders()) {
      if (!skipped.is_routine) rows.push_back({"", skipped.describe()});
    }
    const pipeline::Graph::Slot slot = graph.taps()[i].slot;
    if (plan.has_low_latency() || (!recording.is_photo && graph.timing(slot).frames_held > 0))
      rows.push_back({"delay", describe_look_ahead(graph, slot, recording)});
  }
  if (plan.has_low_latency()) rows.push_back({"latency", "low"});
  rows.push_back({"memory", pipeline::describe_memory(plan.memory())});
  return rows;
}

}  // namespace

void check_command(const CommandLine& line) {
  const pipeline::Config config = pipeline::load_config(line.config, line.changes);
  if (line.run.inputs.empty()) {
    print(fmt::format("{} is valid: {}, {}", line.config,
                      text::counted(std::ssize(config.chain), "stage"),
                      text::counted(std::ssize(config.outputs), "output")));
    return;
  }
  pipeline::RunOptions options = line.run;
  options.existing = ExistingOutputs::kOverwrite;  // a plan is as good for an output that exists
  pipeline::Run run(config, options);
  std::vector<pipeline::Worker> workers = pipeline::open_workers(config.settings);
  for (int position = 0; position < std::ssize(run.inputs()); ++position) {
    const auto input = decode::open_input(run.input_options(position));
    const pipeline::Plan plan(config, *input, run.claim_targets(position, input->recording()),
                              workers.front());
    run.hint_at_sequence(plan, input->recording());
    print((position > 0 ? "\n" : "") + format_table(plan_rows(plan, input->recording())));
  }
}

}  // namespace framepipe::cli
