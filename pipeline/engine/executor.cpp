#include "pipeline/engine/executor.h"

#include <algorithm>
#include <utility>

#include "core/trace.h"

namespace framepipe {

/// One batch's way through the graph. With no lane it is a dry run, which only takes memory.
class Executor::Pass {
 public:
  Pass(const Executor& executor, LanePools& pools, Lane* lane, int capacity)
      : graph_(executor.graph_),
        order_(executor.order_),
        pools_(pools),
        lane_(lane),
        capacity_(capacity),
        slots_(graph_.slot_count()),
        readers_(graph_.slot_count()),
        deliveries_(graph_.taps().size()) {
    std::size_t scratch_bytes = 0;
    for (const Graph::Step* step : order_) {
      scratch_bytes = std::max(scratch_bytes, step->op->scratch_bytes(capacity));
      for (const Graph::Slot input : step->inputs) ++readers_[input];
    }
    if (scratch_bytes > 0) scratch_ = pools.work.acquire(scratch_bytes);
  }

  /// With `flushing`, the input is empty and that step is the source of frames.
  std::vector<Delivery> run(Batch input, const Graph::Step* flushing = nullptr) {
    if (lane_ != nullptr) last_mark_ = &lane_->mark(Lane::kIdle);
    publish(Graph::kInput, std::move(input));
    for (const Graph::Step* step : order_) run_step(*step, step == flushing);
    return std::move(deliveries_);
  }

 private:
  void run_step(const Graph::Step& step, bool is_flush) {
    std::vector<Batch> inputs;
    for (const Graph::Slot slot : step.inputs) {
      inputs.push_back(--readers_[slot] == 0 ? std::exchange(slots_[slot], {}) : slots_[slot]);
    }
    if (!is_flush && inputs.front().size() == 0) return;

    std::vector<Batch> outputs;
    for (const OperatorOutput& output : step.op->outputs()) {
      outputs.push_back(is_flush ? allocate(output.format, std::vector<FrameInfo>(1))
                                 : allocate_output(output, inputs.front(), pools_.work, capacity_));
    }
    if (lane_ != nullptr) {
      const TraceRange range(graph_.stage_names()[step.stage].c_str());
      if (is_flush) {
        step.op->flush({lane_->stream(), {}, outputs, scratch_.get()});
      } else {
        step.op->run({lane_->stream(), inputs, outputs, scratch_.get()});
      }
      last_mark_ = &lane_->mark(step.stage);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i)
      publish(step.outputs[i], std::move(outputs[i]));
  }

  Batch allocate(const FrameFormat& format, std::vector<FrameInfo> frames) {
    return allocate_batch(format, std::move(frames), graph_.device().space(), pools_.work,
                          capacity_);
  }

  /// Hands a finished batch to its taps, and keeps it if a step has yet to read it.
  void publish(Graph::Slot slot, Batch batch) {
    if (batch.size() == 0) return;
    const Batch downloaded = download(slot, batch);
    for (std::size_t i = 0; i < deliveries_.size(); ++i) {
      const Graph::Tap& tap = graph_.taps()[i];
      if (tap.slot != slot) continue;
      deliveries_[i] = {tap.space == batch.space ? batch : downloaded, last_mark_};
      deliveries_[i].batch.format = tap.format;  // only tags can differ
    }
    if (readers_[slot] > 0) slots_[slot] = std::move(batch);
  }

  /// One copy, of the planes that any of the slot's taps wants on the host.
  Batch download(Graph::Slot slot, const Batch& batch) {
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
    if (lane_ != nullptr) last_mark_ = &lane_->mark(Lane::kDownload);
    return copy;
  }

  const Graph& graph_;
  const std::vector<const Graph::Step*>& order_;
  LanePools& pools_;
  Lane* lane_;
  int capacity_;
  Buffer scratch_;
  const Event* last_mark_ = nullptr;
  std::vector<Batch> slots_;
  std::vector<int> readers_;  ///< of each slot, still to run
  std::vector<Delivery> deliveries_;
};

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
    order_.push_back(&step);
    if (step.op->selects_frames()) selectors_.push_back(&step);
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
  Batch input = allocate_batch(graph_.format(Graph::kInput), std::vector<FrameInfo>(1),
                               graph_.device().space(), pools.work, capacity);
  Pass(*this, pools, nullptr, capacity).run(std::move(input));
  return footprint;
}

std::vector<Delivery> Executor::run(Lane& lane, Batch input, int capacity) {
  return Pass(*this, lane.pools(), &lane, capacity).run(std::move(input));
}

std::vector<Delivery> Executor::flush(Lane& lane, int capacity) {
  return Pass(*this, lane.pools(), &lane, capacity).run({}, selectors_.at(flushed_++));
}

}  // namespace framepipe
