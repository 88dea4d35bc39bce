#include "pipeline/plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framepipe/error.h"
#include "pipeline/positions.h"

namespace framepipe::pipeline {
namespace {

std::vector<encode::Sink*> sinks_of(const std::vector<Plan::Output>& outputs) {
  std::vector<encode::Sink*> sinks;
  sinks.reserve(outputs.size());
  for (const Plan::Output& output : outputs) sinks.push_back(output.sink.get());
  return sinks;
}

}  // namespace

Plan::Plan(const Config& config, decode::Input& input, const std::vector<Target>& targets,
           Worker& worker, const SinkMaker& make_own_sink)
    : settings_(config.settings),
      input_(input),
      worker_(worker),
      low_latency_(
          settings_.live.latency == decode::Latency::kLow ||
          (input.recording().is_live && settings_.live.latency == decode::Latency::kAuto)) {
  worker.expect(input.recording().format);
  const MemoryAmount before = memory_in_use(*worker.device);
  notices_->hold();
  while (true) {
    try {
      executor_.emplace(build_graph(config, targets, make_own_sink));
      fixed_memory_ = memory_in_use(*worker.device) - before;
      allot_memory();
      notices_->release();
      return;
    } catch (const OutOfMemory&) {
      // A software encoder takes its frames in another place, so the graph is built again.
      source_.reset();
      executor_.reset();
      if (!drop_largest_stand_in()) throw;
    }
  }
}

/// An encoder that the user did not name must not be the reason why a run fails.
bool Plan::drop_largest_stand_in() {
  std::vector<encode::Sink*> sinks = sinks_of(outputs_);
  const auto least_bytes = [](const encode::Sink* sink) {
    const MemoryAmount least = sink->memory_demand().least;
    return least.host + least.device;
  };
  std::stable_sort(sinks.begin(), sinks.end(), [&](const encode::Sink* a, const encode::Sink* b) {
    return least_bytes(a) > least_bytes(b);
  });
  const char* reason = settings_.max_memory != kNoMemoryLimit
                           ? "it does not fit in --max-memory"
                           : "it does not fit in the free memory";
  for (encode::Sink* sink : sinks) {
    if (sink->drop_stand_in(reason)) return true;
  }
  return false;
}

void Plan::allot_memory() {
  MemoryClaims claims{*executor_, input_.recording().expected_frames};
  for (const Output& output : outputs_) claims.sinks.push_back(output.sink->memory_demand());
  claims.choose_decoder = [&](MemoryAmount room) { return choose_decoder(room); };
  const MemoryPlan memory = divide_memory(claims, settings_, worker_.room - fixed_memory_);

  sizes_ = memory.sizes;
  // Such a batch has several frames only while the run catches up.
  constexpr int kLowLatencyBatch = 4;
  if (low_latency_ && !settings_.batch) sizes_.batch = std::min(sizes_.batch, kLowLatencyBatch);
  fixed_memory_ = fixed_memory_ + executor_->ring_memory();
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    outputs_[i].sink->grant_memory(memory.sinks[i]);
    fixed_memory_ = fixed_memory_ + memory.sinks[i];
  }
}

Graph Plan::build_graph(const Config& config, const std::vector<Target>& targets,
                        const SinkMaker& make_own_sink) {
  const media::Recording& recording = input_.recording();
  Graph graph(recording.format, *worker_.device, recording.frame_rate.value(),
              positions_of(recording));
  const std::vector<Graph::Slot> shared = graph.append(config.chain);
  if (targets.empty()) {
    for (const OutputConfig& output : config.outputs) graph.append(output.chain, shared);
    return graph;
  }

  const int threads = ceil_div(worker_.threads, static_cast<int>(targets.size()));
  const bool is_auto = settings_.live.latency == decode::Latency::kAuto;
  std::map<int, std::vector<Graph::Slot>> levels_of_output;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i];
    const OutputConfig& output = config.outputs[target.output];
    std::vector<Graph::Slot>& levels = levels_of_output[target.output];
    if (levels.empty()) levels = graph.append(output.chain, shared);

    const Graph::Slot slot = levels.at(target.level);
    const bool low_latency = low_latency_ || (is_auto && !target.address.empty());
    const encode::SinkSetup setup{.path = target.path,
                                  .address = target.address,
                                  .image_path = target.image_path,
                                  .settings = output.encoding,
                                  .format = graph.format(slot),
                                  .recording = recording,
                                  .device = *worker_.device,
                                  .threads = threads,
                                  .selection_seconds = graph.timing(slot).selection_seconds,
                                  .low_latency = low_latency,
                                  .rules = target.rules,
                                  .framing = graph.framing(slot),
                                  .notices = notices_,
                                  .cache = worker_.cache_for(recording)};
    if (i == outputs_.size()) {
      outputs_.push_back(
          {target, make_own_sink ? make_own_sink(setup, target.level) : encode::make_sink(setup)});
    }
    const encode::Sink& sink = *outputs_[i].sink;
    graph.add_tap({slot, sink.format(), sink.space(), sink.planes_read()});
  }
  return graph;
}

decode::DecoderPlan Plan::choose_decoder(MemoryAmount room) {
  media::PacketHandler offer_to_sinks;
  if (!outputs_.empty()) {
    offer_to_sinks = [this](const AVPacket& packet) {
      for (const Output& output : outputs_) output.sink->offer(packet);
    };
  }
  source_.reset();
  source_ = input_.decode(*worker_.device,
                          {.decoder = settings_.decoder,
                           .threads = worker_.threads,
                           .frames_held = Scheduler::frames_held(*worker_.device),
                           .host_bytes = room.host,
                           .device_bytes = room.device,
                           .cache = worker_.cache_for(input_.recording()),
                           .decoders = worker_.decoders.get()},
                          std::move(offer_to_sinks));
  return source_->plan();
}

bool Plan::selects_frames() const {
  const Graph& graph = executor_->graph();
  for (Graph::Slot slot = 0; slot < graph.slot_count(); ++slot)
    if (graph.timing(slot).is_selected) return true;
  return false;
}

MemoryAmount Plan::memory() const {
  const decode::DecoderPlan decoding = decoder();
  return fixed_memory_ + lane_memory(*executor_, sizes_) +
         MemoryAmount{decoding.host_bytes, decoding.device_bytes};
}

void Plan::reserve_memory() {
  sizes_ = prepare_or_shrink(*worker_.scheduler, *executor_, sizes_, settings_);
}

LoopTotals Plan::run(std::stop_source stop, Stopwatch clock,
                     std::function<void(const BatchRecord&)> on_batch) {
  const std::vector<encode::Sink*> sinks = sinks_of(outputs_);
  return worker_.scheduler->run({*executor_, *source_, sinks, std::move(stop), clock,
                                 std::move(on_batch), input_.recording().is_live});
}

}  // namespace framepipe::pipeline
