#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pipeline/engine/frame_ring.h"
#include "pipeline/engine/graph.h"
#include "pipeline/engine/lane.h"

namespace framepipe::pipeline {

/// What one tap got from one batch.
struct Delivery {
  Batch batch;                   ///< may have no frames; holds its memory for as long as it lives
  const Event* ready = nullptr;  ///< valid until the lane's next batch; null with no frames
};

/// Queues a graph's work for one batch on one lane, and knows nothing of files or threads.
///
/// It goes depth first and lets go of each batch after its last reader, so that the levels of a
/// pyramid go one by one through the same buffers. It also keeps, in a ring for each, the frames
/// that operators with windows and selectors need from earlier batches.
///
/// Call it from one thread, in batch order. Every `capacity` is the most frames in a batch.
class Executor {
 public:
  class Pass;

  explicit Executor(Graph graph);

  const Graph& graph() const { return graph_; }

  /// Exactly what a lane needs, the input's own memory included.
  Footprint footprint(int capacity) const;

  /// What the rings need, whatever the number of lanes and the size of a batch.
  MemoryAmount ring_memory() const;

  /// Takes that memory now, rather than in the first batch. Throws OutOfMemory.
  void reserve_rings();

  /// True if it cannot serve a second clip.
  bool keeps_state() const;

  /// Queues the work for `input`, which is in the device's space and has aligned rows, as far as
  /// the first side result that has to be waited for.
  Pass start(Lane& lane, Batch input, int capacity);

  /// A whole pass, which returns a delivery for each tap. No other pass may be unfinished.
  std::vector<Delivery> run(Lane& lane, Batch input, int capacity);

  /// True while any frame that has gone in is yet to come out.
  bool needs_flush() const;

  /// How many frames flushing will give to `slot`. After a selector it may give more, or none.
  int frames_due(Graph::Slot slot) const;

  /// After the last batch, while `needs_flush`: as `run`, for frames that were held back.
  std::vector<Delivery> flush(Lane& lane, int capacity);

 private:
  /// A step, and what it keeps between batches.
  struct Node {
    const Graph::Step* step = nullptr;
    std::optional<FrameRing> ring;  ///< for an operator with a window, or a selector
    int frames_due = 0;             ///< the ring's newest frames, which are yet to come out
  };

  void order_from(Graph::Slot slot, std::vector<int>& missing_inputs);

  Graph graph_;
  std::vector<Node> nodes_;  ///< in the order that they run
};

/// One batch's way through the graph.
///
/// On a GPU it pauses after each meter, since what follows needs the side results on the host. Its
/// caller can meanwhile start the next batch on another lane. Every step must see the batches in
/// order, so a pass may never be resumed more times than the one before it has been.
class Executor::Pass {
 public:
  bool is_finished() const { return nodes_.empty() && !measured_; }

  /// Waits for the side results that it paused for, and goes on to the next pause or to the end.
  void resume();

  /// Resumes until it is finished, and returns a delivery for each tap.
  std::vector<Delivery> finish();

 private:
  friend class Executor;

  /// A meter's output, until its frames have their side results.
  struct Measured {
    const Graph::Step* step = nullptr;
    Batch batch;
    Buffer results;  ///< on the host; null if the meter did not run
  };

  /// With no lane it is a dry run, which only takes memory.
  Pass(const Graph& graph, std::span<Node> nodes, LanePools& pools, Lane* lane, int capacity);

  /// An empty `input` says that the clip has ended.
  void begin(Batch input);
  void advance();
  void run_node(Node& node);
  std::vector<Batch> run_plain(const Graph::Step& step, std::span<const Batch> inputs);
  std::vector<Batch> run_windowed(Node& node, const Batch& input);
  std::vector<Batch> run_selector(Node& node, const Batch& input);
  std::vector<Batch> allocate_outputs(const Graph::Step& step, const Batch& input);
  void run_operator(const Graph::Step& step, std::span<const Batch> inputs,
                    std::span<const Batch> outputs, stages::FrameWindow window);
  void read_side_results();
  void publish(Graph::Slot slot, Batch batch);
  Batch download(Graph::Slot slot, const Batch& batch);
  void mark(int activity);

  /// What the pass knows of one slot.
  struct SlotState {
    Batch batch;
    int readers = 0;         ///< steps that are yet to take the batch
    bool has_ended = false;  ///< no later pass will bring it frames
  };

  const Graph& graph_;
  std::span<Node> nodes_;  ///< those that are yet to run
  LanePools& pools_;
  Lane* lane_;
  int capacity_;
  Buffer scratch_;
  const Event* last_mark_ = nullptr;
  std::vector<SlotState> slots_;
  std::optional<Measured> measured_;
  std::vector<Delivery> deliveries_;
};

}  // namespace framepipe::pipeline
