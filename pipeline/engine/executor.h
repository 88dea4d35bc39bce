#pragma once

#include <vector>

#include "pipeline/engine/graph.h"
#include "pipeline/engine/lane.h"

namespace framepipe {

/// What one tap got from one batch.
struct Delivery {
  Batch batch;                   ///< may have no frames; holds its memory for as long as it lives
  const Event* ready = nullptr;  ///< the lane's, until its next batch; null if there are no frames
};

/// Queues a graph's work for one batch on one lane, and knows nothing of files or threads.
///
/// It goes depth first and lets go of each batch after its last reader, so that the levels of a
/// pyramid go one by one through the same buffers.
class Executor {
 public:
  explicit Executor(Graph graph);

  const Graph& graph() const { return graph_; }

  /// Exactly what a lane needs for batches of `capacity` frames, the input's own memory included.
  Footprint footprint(int capacity) const;

  /// Takes up to `capacity` frames, in the device's space and with aligned rows, and returns a
  /// delivery for each tap. Call in batch order, from one thread.
  std::vector<Delivery> run(Lane& lane, Batch input, int capacity);

  /// True until each stage that holds frames back has been flushed.
  bool needs_flush() const { return flushed_ < selectors_.size(); }

  /// After the last batch, while `needs_flush`: as `run`, for what the next such stage still holds.
  std::vector<Delivery> flush(Lane& lane, int capacity);

 private:
  class Pass;

  void order_from(Graph::Slot slot, std::vector<int>& missing_inputs);

  Graph graph_;
  std::vector<const Graph::Step*> order_;
  std::vector<const Graph::Step*> selectors_;
  std::size_t flushed_ = 0;
};

}  // namespace framepipe
