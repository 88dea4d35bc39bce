#include "pipeline/engine/scheduler.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "core/channel.h"
#include "core/gpu_device.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "core/trace.h"
#include "encode/files/rules.h"
#include "encode/sink.h"
#include "kernels/convert/samples.h"

namespace framepipe::pipeline {
namespace {

/// A batch on its lane. The channels pass it on, so one thread at a time changes it.
struct BatchInFlight {
  Lane* lane = nullptr;
  BatchRecord record;
  std::optional<Executor::Pass> pass;  ///< until all its work is queued
  std::vector<Delivery> deliveries;
  double arrival = 0;  ///< of its first frame
};

/// How a sink's `write` went.
struct Written {
  Interval busy;
  int frames = 0;
  double latency_ms = 0;  ///< of the oldest frame; 0 if there was none
};

/// A sink's side of a run.
struct SinkQueue {
  SinkQueue(encode::Sink& target, std::size_t lanes)
      : sink(target), to_write(lanes), written(lanes) {}

  encode::Sink& sink;
  Channel<const Delivery*> to_write;
  Channel<Written> written;
  bool has_frames = false;
  bool is_dropped = false;
  double drain_ms = 0;
};

double milliseconds_since(double arrival) {
  return Interval{arrival, steady_seconds()}.milliseconds();
}

/// One run of a Scheduler: its threads, and the channels between them.
class BatchLoop {
 public:
  BatchLoop(const LoopSetup& setup, Device& device, std::span<const std::unique_ptr<Lane>> lanes,
            int capacity)
      : setup_(setup),
        device_(device),
        capacity_(capacity),
        batches_(lanes.size()),
        free_(lanes.size()),
        in_flight_(lanes.size()) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      batches_[i].lane = lanes[i].get();
      free_.push(&batches_[i]);
    }
    for (encode::Sink* sink : setup.sinks) queues_.emplace_back(*sink, lanes.size());
    totals_.written.resize(queues_.size());
  }

  LoopTotals run() {
    {
      std::vector<std::jthread> writers;
      std::jthread retirer;
      guarded([&] {
        for (SinkQueue& queue : queues_) use_sink(queue, [&] { queue.sink.open(); });
        for (SinkQueue& queue : queues_) {
          writers.emplace_back([this, &queue] { guarded([&] { write_batches(queue); }); });
        }
        retirer = std::jthread([this] { guarded([this] { retire_batches(); }); });
        submit_batches();
      });
      // No sink drains until every one has been given all its frames.
      in_flight_.close();
      if (retirer.joinable()) retirer.join();
      for (SinkQueue& queue : queues_) queue.to_write.close();
    }
    // After a failure, work may still be queued on memory that is about to be released.
    for (BatchInFlight& batch : batches_) guarded([&] { batch.lane->stream().synchronize(); });
    if (error_) {
      for (SinkQueue& queue : queues_)
        if (setup_.is_live && queue.has_frames) queue.sink.salvage();
      std::rethrow_exception(error_);
    }

    const double commit_start = now();
    if (totals_.frames > 0) encode::commit_all(setup_.sinks);
    totals_.busy.encode_ms += Interval{commit_start, now()}.milliseconds();

    double drain_ms = 0;
    for (const SinkQueue& queue : queues_) drain_ms = std::max(drain_ms, queue.drain_ms);
    totals_.busy.encode_ms += drain_ms;
    return totals_;
  }

 private:
  /// A source's frame, until the copy from it has finished.
  struct HeldFrame {
    Batch frame;
    const Lane* lane = nullptr;
    const Event* copied = nullptr;
  };

  double now() const { return setup_.clock.seconds(); }

  template <typename Function>
  void guarded(const Function& function) {
    try {
      // Otherwise this thread's first CUDA call would start a context on GPU 0.
      if (const auto* gpu = dynamic_cast<CudaDevice*>(&device_)) gpu->make_current();
      function();
    } catch (...) {
      fail(std::current_exception());
    }
  }

  void fail(std::exception_ptr error) {
    {
      const std::scoped_lock lock(error_mutex_);
      if (!error_) error_ = std::move(error);
    }
    std::stop_source(setup_.stop).request_stop();
    free_.abort();
    in_flight_.abort();
    for (SinkQueue& queue : queues_) {
      queue.to_write.abort();
      queue.written.abort();
    }
  }

  /// False if the sink is dropped, by this call or an earlier one. To close a viewer must not end a
  /// feed's other outputs, since the feed cannot be read again.
  template <typename Call>
  bool use_sink(SinkQueue& queue, const Call& call) {
    if (queue.is_dropped) return false;
    try {
      call();
    } catch (const encode::ReaderGone& error) {
      if (!setup_.is_live || !encode::is_stream(queue.sink.location()) ||
          ++sinks_dropped_ == queues_.size()) {
        throw;
      }
      log::warn("{}; the run goes on without this output", error.what());
      queue.sink.salvage();
      queue.is_dropped = true;
    }
    return !queue.is_dropped;
  }

  bool has_failed() {
    const std::scoped_lock lock(error_mutex_);
    return error_ != nullptr;
  }

  void submit_batches() {
    // A paused batch keeps its lane, and two lanes must stay free of them: one to fill and one for
    // the sinks to write from.
    const std::size_t most_paused = std::max<std::size_t>(batches_.size(), 2) - 2;
    Executor& executor = setup_.executor;
    while (!source_ended_ || executor.needs_flush()) {
      BatchInFlight* batch = free_.pop().value_or(nullptr);
      if (batch == nullptr) return;
      Lane& lane = *batch->lane;
      // Its copies have finished, and their events are about to be reused.
      std::erase_if(held_, [&](const HeldFrame& held) { return held.lane == &lane; });
      lane.start_batch();
      batch->record = {.gathering = {now(), now()}};

      Batch input = source_ended_ ? Batch() : gather(lane, batch->record);
      batch->record.gathering.end = batch->record.running.start = now();
      if (input.size() > 0) {
        batch->arrival = input.frames.front().arrival;
        // The device has this batch to work on while the host reads the earlier ones' side results.
        batch->pass.emplace(executor.start(lane, std::move(input), capacity_));
        resume_paused();
        paused_.push_back(batch);
        finish_paused(source_ended_ || setup_.is_live ? 0 : most_paused);
      } else {
        finish_paused(0);
        if (!executor.needs_flush()) return;
        hand_to_sinks(*batch, executor.flush(lane, capacity_));
      }
    }
  }

  void resume_paused() {
    for (BatchInFlight* batch : paused_) batch->pass->resume();
  }

  /// Hands on the batches that are no longer paused, and waits for all but the newest `keep`.
  void finish_paused(std::size_t keep) {
    while (!paused_.empty() && (paused_.size() > keep || paused_.front()->pass->is_finished())) {
      BatchInFlight& batch = *paused_.front();
      paused_.pop_front();
      std::vector<Delivery> deliveries = batch.pass->finish();
      batch.pass.reset();
      hand_to_sinks(batch, std::move(deliveries));
    }
  }

  void hand_to_sinks(BatchInFlight& batch, std::vector<Delivery> deliveries) {
    batch.deliveries = std::move(deliveries);
    for (std::size_t i = 0; i < queues_.size(); ++i) queues_[i].to_write.push(&batch.deliveries[i]);
    in_flight_.push(&batch);
  }

  /// Copies frames into a batch as they arrive, so that few of the decoder's are held.
  Batch gather(Lane& lane, BatchRecord& record) {
    Batch batch = allocate_batch(setup_.executor.graph().format(Graph::kInput),
                                 std::vector<FrameInfo>(capacity_), device_.space(),
                                 lane.pools().work, capacity_);
    const auto has_room = [&] {
      // This lets in the frames that came together with the first, and no later one.
      constexpr double kDeadlineSeconds = 0.002;
      if (record.frames == 0) return true;
      return record.frames < capacity_ &&
             setup_.source.has_next_by(batch.frames.front().arrival + kDeadlineSeconds);
    };
    while (has_room() && take_frame(lane, record)) {
      const TraceRange range("upload");
      HeldFrame& held = held_.back();
      batch.frames[record.frames] = held.frame.frames.front();
      lane.mark(Lane::kIdle);
      kernels::gather_frames(lane.stream(), held.frame, batch.slice(record.frames++, 1));
      held.copied = &lane.mark(Lane::kUpload);
      release_frames(Scheduler::frames_held(device_) - 1);
    }
    record.first_frame = batch.frames.front().index;
    return record.frames > 0 ? batch.slice(0, record.frames) : Batch();
  }

  bool take_frame(const Lane& lane, BatchRecord& record) {
    const double start = steady_seconds();
    std::optional<Batch> frame;
    if (!setup_.stop.stop_requested()) frame = setup_.source.next();
    const double end = steady_seconds();
    // The wait for a feed is not work.
    const double arrival = frame ? frame->frames.front().arrival : setup_.is_live ? end : 0;
    record.busy.decode_ms += Interval{std::max(start, arrival), end}.milliseconds();
    if (!frame) {
      source_ended_ = true;
      totals_.interrupted = setup_.stop.stop_requested();
      return false;
    }
    if (arrival == 0) frame->frames.front().arrival = end;
    ++totals_.frames;
    totals_.duration += frame->frames.front().duration;
    held_.push_back({std::move(*frame), &lane});
    return true;
  }

  void release_frames(std::size_t keep) {
    for (; held_.size() > keep; held_.pop_front()) held_.front().copied->synchronize();
  }

  void write_batches(SinkQueue& queue) {
    while (const std::optional<const Delivery*> next = queue.to_write.pop()) {
      const Delivery& delivery = **next;
      Written written;
      if (delivery.batch.size() > 0) {
        delivery.ready->synchronize();
        written.busy.start = now();
        const bool is_written = use_sink(queue, [&] { queue.sink.write(delivery.batch); });
        written.busy.end = now();
        if (is_written) {
          queue.has_frames = true;
          written.frames = delivery.batch.size();
          written.latency_ms = milliseconds_since(delivery.batch.frames.front().arrival);
        }
      }
      queue.written.push(written);
    }
    if (has_failed() || totals_.frames == 0) return;
    const double start = now();
    // A stop is the usual end of a feed's recording.
    const bool is_complete = !totals_.interrupted || (setup_.is_live && queue.has_frames);
    use_sink(queue, [&] {
      queue.sink.drain(is_complete ? encode::Ending::kComplete : encode::Ending::kInterrupted);
    });
    queue.drain_ms = Interval{start, now()}.milliseconds();
  }

  void retire_batches() {
    const Graph& graph = setup_.executor.graph();
    while (const std::optional<BatchInFlight*> next = in_flight_.pop()) {
      BatchInFlight& batch = **next;
      BatchRecord& record = batch.record;
      read_device_times(*batch.lane, record);
      for (std::size_t i = 0; i < queues_.size(); ++i) {
        const std::optional<Written> written = queues_[i].written.pop();
        if (!written) return;
        totals_.written[i] += written->frames;
        if (written->busy.milliseconds() > record.encoding.milliseconds())
          record.encoding = written->busy;
        // A frame that `select` keeps has waited for its group's end, which is no delay.
        if (!graph.timing(graph.taps()[i].slot).is_selected)
          record.latency_ms = std::max(record.latency_ms, written->latency_ms);
      }
      if (record.latency_ms == 0) record.latency_ms = milliseconds_since(batch.arrival);
      record.busy.encode_ms = record.encoding.milliseconds();
      totals_.busy.add(record.busy);
      if (record.frames > 0) report(record);
      batch.deliveries.clear();
      free_.push(&batch);
    }
  }

  void read_device_times(const Lane& lane, BatchRecord& record) const {
    const std::vector<std::string>& names = setup_.executor.graph().stage_names();
    const LaneTimes times = lane.wait_for_times(names.size());
    BusyTimes& busy = record.busy;
    busy.upload_ms = times.upload;
    busy.download_ms = times.download;
    busy.compute_ms = std::accumulate(times.stages.begin(), times.stages.end(), 0.0);
    for (std::size_t i = 0; i < names.size(); ++i)
      busy.stages.push_back({names[i], times.stages[i]});
    record.running.end = record.running.start + (busy.compute_ms + busy.download_ms) / 1000;
  }

  void report(BatchRecord& record) {
    const FrameFormat& format = setup_.executor.graph().format(Graph::kInput);
    record.batch = batches_reported_++;
    record.whole = {record.gathering.start, now()};
    record.fps = per_second(record.frames, record.whole.end - last_end_);
    record.compute_fps = per_second(record.frames, record.busy.compute_ms / 1000);
    record.megapixels_per_s = record.fps * format.width * format.height / 1e6;
    last_end_ = record.whole.end;
    totals_.latencies.add(record.latency_ms);
    if (setup_.on_batch) setup_.on_batch(record);
  }

  const LoopSetup& setup_;
  Device& device_;
  int capacity_;
  std::vector<BatchInFlight> batches_;
  Channel<BatchInFlight*> free_;
  Channel<BatchInFlight*> in_flight_;
  std::deque<SinkQueue> queues_;
  std::atomic<std::size_t> sinks_dropped_ = 0;
  LoopTotals totals_;
  std::mutex error_mutex_;
  std::exception_ptr error_;

  // The submitting thread's.
  std::deque<HeldFrame> held_;
  std::deque<BatchInFlight*> paused_;  ///< oldest first
  bool source_ended_ = false;

  // The retiring thread's.
  std::int64_t batches_reported_ = 0;
  double last_end_ = 0;
};

}  // namespace

int Scheduler::frames_held(const Device& device) {
  // Enough queued uploads to keep the copy engine busy while a batch's kernels are launched.
  return device.backend() == Backend::kCuda ? 4 : 1;
}

void Scheduler::prepare(Executor& executor, BatchSizes sizes) {
  const Footprint footprint = executor.footprint(sizes.batch);
  if (std::ssize(lanes_) > sizes.streams) lanes_.resize(sizes.streams);
  try {
    // All the old buffers go before any new one comes.
    for (const auto& lane : lanes_) {
      if (lane->reserved() != footprint) lane->reserve({});
    }
    executor.reserve_rings();
    while (std::ssize(lanes_) < sizes.streams) lanes_.push_back(std::make_unique<Lane>(device_));
    for (const auto& lane : lanes_) lane->reserve(footprint);
  } catch (...) {
    lanes_.clear();
    throw;
  }
  capacity_ = sizes.batch;
}

LoopTotals Scheduler::run(const LoopSetup& setup) {
  return BatchLoop(setup, device_, lanes_, capacity_).run();
}

}  // namespace framepipe::pipeline
