#include "pipeline/engine/executor.h"

#include <algorithm>
#include <utility>

#include "core/trace.h"

namespace framepipe::pipeline {
namespace {

int ring_capacity(const Graph::Step& step) {
  return step.selector() != nullptr ? 1 : step.op->window().past + step.op->window().future;
}

/// The planes that an output can share with the batch that has just come in. Frames that come out
/// late are not that batch's, so their planes have to be copied instead.
stages::PlaneSet planes_shared_in_place(const stages::Operator& op,
                                        const stages::OperatorOutput& output) {
  return op.window().future == 0 ? output.shared_planes : stages::PlaneSet();
}

void copy_unwritten_planes(Stream& stream, const stages::Operator& op,
                           const stages::FrameWindow& window, std::span<const Batch> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const stages::OperatorOutput& output = op.outputs()[i];
    const stages::PlaneSet missing = output.shared_planes & ~planes_shared_in_place(op, output);
    for (int plane = 0; plane < kMaxPlanes; ++plane) {
      for (int frame = 0; missing[plane] && frame < outputs[i].size(); ++frame) {
        stream.copy(window.nearest(frame, 0).planes[plane],
                    outputs[i].planes[plane].frame_range(frame, 1));
      }
    }
  }
}

/// A batch with no planes, for the given batches of one.
Batch infos_of(std::span<const Batch> frames) {
  Batch infos{.space = frames.front().space};
  for (const Batch& frame : frames) infos.frames.push_back(frame.frames.front());
  return infos;
}

}  // namespace

Executor::Executor(Graph graph) : graph_(std::move(graph)) {
  std::vector<int> missing_inputs;
  for (const Graph::Step& step : graph_.steps()) {
    missing_inputs.push_back(static_cast<int>(step.inputs.size()));
  }
  order_from(Graph::kInput, missing_inputs);
}

void Executor::order_from(Graph::Slot slot, std::vector<int>& missing_inputs) {
  for (std::size_t i = 0; i < graph_.steps().size(); ++i) {
    const Graph::Step& step = graph_.steps()[i];
    const bool reads_slot = std::count(step.inputs.begin(), step.inputs.end(), slot) > 0;
    if (!reads_slot || --missing_inputs[i] > 0) continue;
    nodes_.push_back({&step});
    if (const int capacity = ring_capacity(step); capacity > 0)
      nodes_.back().ring.emplace(graph_.format(slot), capacity, graph_.device());
    for (const Graph::Slot output : step.outputs) order_from(output, missing_inputs);
  }
}

Footprint Executor::footprint(int capacity) const {
  Footprint footprint;
  Buffer never_read = std::make_shared<std::byte>();
  const auto counting_pool = [&](std::vector<std::size_t>& sizes) {
    return BufferPool([&](std::size_t bytes) -> Buffer {
      sizes.push_back(bytes);
      return never_read;
    });
  };
  LanePools pools{counting_pool(footprint.work), counting_pool(footprint.downloads)};
  // A step takes the same buffers from a lane whether or not it has a ring.
  std::vector<Node> ringless;
  ringless.reserve(nodes_.size());
  for (const Node& node : nodes_) ringless.push_back({node.step});
  Batch input = allocate_batch(graph_.format(Graph::kInput), std::vector<FrameInfo>(1),
                               graph_.device().space(), pools.work, capacity);
  Pass pass(graph_, ringless, pools, nullptr, capacity);
  pass.begin(std::move(input));
  pass.finish();
  return footprint;
}

MemoryAmount Executor::ring_memory() const {
  std::size_t bytes = 0;
  for (const Node& node : nodes_) bytes += node.ring ? node.ring->bytes() : 0;
  return graph_.device().space() == MemorySpace::kHost ? MemoryAmount{.host = bytes}
                                                       : MemoryAmount{.device = bytes};
}

void Executor::reserve_rings() {
  for (Node& node : nodes_) {
    if (node.ring) node.ring->reserve();
  }
}

bool Executor::keeps_state() const {
  return std::any_of(nodes_.begin(), nodes_.end(),
                     [](const Node& node) { return node.ring || node.step->op->keeps_state(); });
}

Executor::Pass Executor::start(Lane& lane, Batch input, int capacity) {
  Pass pass(graph_, nodes_, lane.pools(), &lane, capacity);
  pass.begin(std::move(input));
  return pass;
}

std::vector<Delivery> Executor::run(Lane& lane, Batch input, int capacity) {
  return start(lane, std::move(input), capacity).finish();
}

bool Executor::needs_flush() const {
  return std::any_of(nodes_.begin(), nodes_.end(),
                     [](const Node& node) { return node.frames_due > 0; });
}

int Executor::frames_due(Graph::Slot slot) const {
  std::vector<int> due(graph_.slot_count());
  for (const Node& node : nodes_) {
    const int frames = due[node.step->inputs.front()] + node.frames_due;
    for (const Graph::Slot output : node.step->outputs)
      due[output] = node.step->selector() != nullptr ? std::min(frames, 1) : frames;
  }
  return due[slot];
}

std::vector<Delivery> Executor::flush(Lane& lane, int capacity) { return run(lane, {}, capacity); }

Executor::Pass::Pass(const Graph& graph, std::span<Node> nodes, LanePools& pools, Lane* lane,
                     int capacity)
    : graph_(graph),
      nodes_(nodes),
      pools_(pools),
      lane_(lane),
      capacity_(capacity),
      slots_(graph.slot_count()),
      deliveries_(graph.taps().size()) {
  std::size_t scratch_bytes = 0;
  for (const Node& node : nodes) {
    scratch_bytes = std::max(scratch_bytes, node.step->op->scratch_bytes(capacity));
    for (const Graph::Slot input : node.step->inputs) ++slots_[input].readers;
  }
  if (scratch_bytes > 0) scratch_ = pools.work.acquire(scratch_bytes);
}

void Executor::Pass::begin(Batch input) {
  mark(Lane::kIdle);
  slots_[Graph::kInput].has_ended = input.size() == 0;
  publish(Graph::kInput, std::move(input));
  advance();
}

void Executor::Pass::resume() {
  if (measured_) read_side_results();
  advance();
}

std::vector<Delivery> Executor::Pass::finish() {
  while (!is_finished()) resume();
  scratch_.reset();
  return std::move(deliveries_);
}

void Executor::Pass::advance() {
  for (; !nodes_.empty() && !measured_; nodes_ = nodes_.subspan(1)) {
    run_node(nodes_.front());
    // The CPU's work is done as soon as it is queued.
    if (measured_ && graph_.device().backend() == Backend::kCpu) read_side_results();
  }
}

void Executor::Pass::run_node(Node& node) {
  const Graph::Step& step = *node.step;
  std::vector<Batch> inputs;
  for (const Graph::Slot input : step.inputs) {
    SlotState& slot = slots_[input];
    inputs.push_back(--slot.readers == 0 ? std::exchange(slot.batch, {}) : slot.batch);
  }
  // Even a batch with no frames pauses here, or it would overtake the one before it.
  if (step.meter() != nullptr) measured_ = Measured{&step};

  // A step is flushed only once those before it are empty, and so in a pass that brings it nothing.
  const bool input_has_ended = slots_[step.inputs.front()].has_ended;
  std::vector<Batch> outputs;
  if (inputs.front().size() > 0 || (input_has_ended && node.frames_due > 0)) {
    const TraceRange range(graph_.stage_names()[step.stage].c_str());
    if (!node.ring) {
      outputs = run_plain(step, inputs);
    } else if (step.selector() != nullptr) {
      outputs = run_selector(node, inputs.front());
    } else {
      outputs = run_windowed(node, inputs.front());
    }
    mark(step.stage);
  }

  outputs.resize(step.outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    slots_[step.outputs[i]].has_ended = input_has_ended && node.frames_due == 0;
    if (measured_) {
      measured_->batch = std::move(outputs[i]);
    } else {
      publish(step.outputs[i], std::move(outputs[i]));
    }
  }
}

std::vector<Batch> Executor::Pass::run_plain(const Graph::Step& step,
                                             std::span<const Batch> inputs) {
  std::vector<Batch> outputs = allocate_outputs(step, inputs.front());
  run_operator(step, inputs, outputs, {});
  return outputs;
}

std::vector<Batch> Executor::Pass::run_windowed(Node& node, const Batch& input) {
  const Graph::Step& step = *node.step;
  const stages::WindowSize size = step.op->window();
  Stream& stream = lane_->stream();
  const int first = node.ring->size() - node.frames_due;
  const int due = node.frames_due + input.size();
  const int count = input.size() > 0 ? std::max(due - size.future, 0) : std::min(due, capacity_);
  const std::vector<Batch> frames = node.ring->open(stream, input);

  std::vector<Batch> outputs;
  if (count > 0) {
    outputs = allocate_outputs(
        step, size.future == 0 ? input : infos_of(std::span(frames).subspan(first, count)));
    const stages::FrameWindow window(size, frames, first);
    copy_unwritten_planes(stream, *step.op, window, outputs);
    run_operator(step, {}, outputs, window);
  }

  node.frames_due = due - count;
  const int oldest_needed = std::max(first + count - size.past, 0);
  node.ring->close(stream, frames, oldest_needed, static_cast<int>(frames.size()) - oldest_needed);
  return outputs;
}

std::vector<Batch> Executor::Pass::run_selector(Node& node, const Batch& input) {
  Stream& stream = lane_->stream();
  const int held = node.ring->size();
  const std::vector<Batch> frames = node.ring->open(stream, input);

  std::vector<Batch> chosen;
  int best = 0;
  for (int frame = held; frame < std::ssize(frames); ++frame) {
    const stages::Verdict verdict = node.step->selector()->judge(frames[frame].frames.front());
    if (verdict == stages::Verdict::kNewGroup && frame > 0) chosen.push_back(frames[best]);
    if (verdict != stages::Verdict::kDrop) best = frame;
  }
  const bool is_flush = input.size() == 0;
  if (is_flush && node.step->selector()->finish()) chosen.push_back(frames[best]);

  std::vector<Batch> outputs;
  if (!chosen.empty()) outputs = allocate_outputs(*node.step, infos_of(chosen));
  for (int frame = 0; frame < std::ssize(chosen); ++frame)
    stream.copy_batch(chosen[frame], outputs.front().slice(frame, 1));

  node.frames_due = is_flush ? 0 : 1;
  node.ring->close(stream, frames, best, node.frames_due);
  return outputs;
}

std::vector<Batch> Executor::Pass::allocate_outputs(const Graph::Step& step, const Batch& input) {
  std::vector<Batch> outputs;
  for (const stages::OperatorOutput& output : step.op->outputs()) {
    outputs.push_back(stages::allocate_output(
        {output.format, planes_shared_in_place(*step.op, output)}, input, pools_.work, capacity_));
  }
  return outputs;
}

void Executor::Pass::run_operator(const Graph::Step& step, std::span<const Batch> inputs,
                                  std::span<const Batch> outputs, stages::FrameWindow window) {
  stages::Meter* meter = step.meter();
  Buffer results;
  if (meter != nullptr) {
    if (lane_ != nullptr && !meter->measures(outputs.front().frames)) return;
    const std::size_t room = meter->result_bytes() * capacity_;
    results = pools_.work.acquire(room);
    measured_->results =
        graph_.device().space() == MemorySpace::kHost ? results : pools_.downloads.acquire(room);
  }
  if (lane_ == nullptr) return;

  Stream& stream = lane_->stream();
  step.op->run({stream, inputs, outputs, scratch_.get(), window, results.get()});
  if (meter != nullptr && measured_->results != results) {
    stream.copy_bytes(results.get(), measured_->results.get(),
                      meter->result_bytes() * outputs.front().size());
  }
}

void Executor::Pass::read_side_results() {
  Measured measured = *std::exchange(measured_, std::nullopt);
  if (measured.results && lane_ != nullptr) {
    last_mark_->synchronize();
    measured.step->meter()->read_results(measured.results.get(), measured.batch.frames);
  }
  mark(Lane::kIdle);
  publish(measured.step->outputs.front(), std::move(measured.batch));
}

/// Hands a finished batch to its taps, and keeps it if a step has yet to read it.
void Executor::Pass::publish(Graph::Slot slot, Batch batch) {
  if (batch.size() == 0) return;
  const Batch downloaded = download(slot, batch);
  for (std::size_t i = 0; i < deliveries_.size(); ++i) {
    const Graph::Tap& tap = graph_.taps()[i];
    if (tap.slot != slot) continue;
    deliveries_[i] = {tap.space == batch.space ? batch : downloaded, last_mark_};
    deliveries_[i].batch.format = tap.format;  // only tags can differ
  }
  if (slots_[slot].readers > 0) slots_[slot].batch = std::move(batch);
}

/// One copy, of the planes that any of the slot's taps wants on the host.
Batch Executor::Pass::download(Graph::Slot slot, const Batch& batch) {
  int planes = 0;
  for (const Graph::Tap& tap : graph_.taps()) {
    if (tap.slot == slot && tap.space != batch.space) planes = std::max(planes, tap.planes);
  }
  if (planes == 0) return {};

  const TraceRange range("download");
  Batch copy{.format = batch.format, .space = MemorySpace::kHost, .frames = batch.frames};
  for (int plane = 0; plane < planes; ++plane) {
    copy.allocate_plane(plane, pools_.downloads, capacity_);
    if (lane_ != nullptr) lane_->stream().copy(batch.planes[plane], copy.planes[plane]);
  }
  mark(Lane::kDownload);
  return copy;
}

void Executor::Pass::mark(int activity) {
  if (lane_ != nullptr) last_mark_ = &lane_->mark(activity);
}

}  // namespace framepipe::pipeline
