#include "pipeline/engine/scheduler.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "core/channel.h"
#include "core/gpu_device.h"
#include "core/trace.h"
#include "kernels/convert/samples.h"

namespace framepipe {
namespace {

/// A batch on its lane. The channels pass it on, so one thread at a time changes it.
struct Flight {
  Lane* lane = nullptr;
  BatchRecord record;
  std::vector<Delivery> deliveries;
};

/// A sink's side of a run.
struct Outlet {
  Outlet(Sink& target, std::size_t lanes) : sink(target), to_write(lanes), written(lanes) {}

  Sink& sink;
  Channel<const Delivery*> to_write;
  Channel<Interval> written;
  double drain_ms = 0;
};

class Circuit {
 public:
  Circuit(const Traffic& traffic, Device& device, std::span<const std::unique_ptr<Lane>> lanes,
          int batch)
      : traffic_(traffic),
        device_(device),
        batch_(batch),
        flights_(lanes.size()),
        free_(lanes.size()),
        in_flight_(lanes.size()) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      flights_[i].lane = lanes[i].get();
      free_.push(&flights_[i]);
    }
    for (Sink* sink : traffic.sinks) outlets_.emplace_back(*sink, lanes.size());
    totals_.written.resize(outlets_.size());
  }

  TrafficTotals run() {
    {
      std::vector<std::jthread> writers;
      std::jthread retirer;
      guarded([&] {
        for (Outlet& outlet : outlets_) outlet.sink.open();
        for (Outlet& outlet : outlets_) {
          writers.emplace_back([this, &outlet] { guarded([&] { write_batches(outlet); }); });
        }
        retirer = std::jthread([this] { guarded([this] { retire_batches(); }); });
        submit_batches();
      });
      // No sink drains until every one has been given all its frames.
      in_flight_.close();
      if (retirer.joinable()) retirer.join();
      for (Outlet& outlet : outlets_) outlet.to_write.close();
    }
    // After a failure, work may still be queued on memory that is about to be released.
    for (Flight& flight : flights_) guarded([&] { flight.lane->stream().synchronize(); });
    if (error_) std::rethrow_exception(error_);

    const double commit_start = now();
    if (totals_.frames > 0) commit_all(traffic_.sinks);
    totals_.busy.encode_ms += Interval{commit_start, now()}.milliseconds();

    double drain_ms = 0;
    for (const Outlet& outlet : outlets_) drain_ms = std::max(drain_ms, outlet.drain_ms);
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

  double now() const { return traffic_.clock.seconds(); }

  template <typename Function>
  void guarded(const Function& function) {
    try {
      // Or this thread's first CUDA call would start a context on GPU 0.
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
    std::stop_source(traffic_.stop).request_stop();
    free_.abort();
    in_flight_.abort();
    for (Outlet& outlet : outlets_) {
      outlet.to_write.abort();
      outlet.written.abort();
    }
  }

  bool has_failed() {
    const std::scoped_lock lock(error_mutex_);
    return error_ != nullptr;
  }

  void submit_batches() {
    Executor& executor = traffic_.executor;
    while (!source_ended_ || executor.needs_flush()) {
      Flight* flight = free_.pop().value_or(nullptr);
      if (flight == nullptr) return;
      Lane& lane = *flight->lane;
      // Its copies have finished, and their events are about to be reused.
      std::erase_if(held_, [&](const HeldFrame& held) { return held.lane == &lane; });
      lane.start_batch();
      flight->record = {.gathering = {now(), now()}};

      Batch input = source_ended_ ? Batch() : gather(lane, flight->record);
      flight->record.gathering.end = flight->record.running.start = now();
      if (input.size() > 0) {
        flight->deliveries = executor.run(lane, std::move(input), batch_);
      } else if (executor.needs_flush()) {
        flight->deliveries = executor.flush(lane, batch_);
      } else {
        return;
      }
      for (std::size_t i = 0; i < outlets_.size(); ++i) {
        outlets_[i].to_write.push(&flight->deliveries[i]);
      }
      in_flight_.push(flight);
    }
  }

  /// Copies frames into a batch as they arrive, so that few of the decoder's are held.
  Batch gather(Lane& lane, BatchRecord& record) {
    Batch batch =
        allocate_batch(traffic_.executor.graph().format(Graph::kInput),
                       std::vector<FrameInfo>(batch_), device_.space(), lane.pools().work, batch_);
    while (record.frames < batch_ && take_frame(lane, record)) {
      const TraceRange range("upload");
      HeldFrame& held = held_.back();
      batch.frames[record.frames] = held.frame.frames.front();
      lane.mark(Lane::kIdle);
      gather_frames(lane.stream(), held.frame, batch.slice(record.frames++, 1));
      held.copied = &lane.mark(Lane::kUpload);
      release_frames(Scheduler::frames_held(device_) - 1);
    }
    record.first_frame = batch.frames.front().index;
    return record.frames > 0 ? batch.slice(0, record.frames) : Batch();
  }

  bool take_frame(const Lane& lane, BatchRecord& record) {
    const double start = now();
    std::optional<Batch> frame;
    if (!traffic_.stop.stop_requested()) frame = traffic_.source.next();
    record.busy.decode_ms += Interval{start, now()}.milliseconds();
    if (!frame) {
      source_ended_ = true;
      totals_.interrupted = traffic_.stop.stop_requested();
      return false;
    }
    ++totals_.frames;
    totals_.duration += frame->frames.front().duration;
    held_.push_back({std::move(*frame), &lane});
    return true;
  }

  void release_frames(std::size_t keep) {
    for (; held_.size() > keep; held_.pop_front()) held_.front().copied->synchronize();
  }

  void write_batches(Outlet& outlet) {
    while (const std::optional<const Delivery*> next = outlet.to_write.pop()) {
      const Delivery& delivery = **next;
      Interval busy;
      if (delivery.batch.size() > 0) {
        delivery.ready->synchronize();
        busy.start = now();
        outlet.sink.write(delivery.batch);
        busy.end = now();
      }
      outlet.written.push(busy);
    }
    if (has_failed() || totals_.frames == 0) return;
    const double start = now();
    outlet.sink.drain(totals_.interrupted ? Ending::kInterrupted : Ending::kComplete);
    outlet.drain_ms = Interval{start, now()}.milliseconds();
  }

  void retire_batches() {
    while (const std::optional<Flight*> next = in_flight_.pop()) {
      Flight& flight = **next;
      BatchRecord& record = flight.record;
      read_device_times(*flight.lane, record);
      for (std::size_t i = 0; i < outlets_.size(); ++i) {
        const std::optional<Interval> busy = outlets_[i].written.pop();
        if (!busy) return;
        totals_.written[i] += flight.deliveries[i].batch.size();
        if (busy->milliseconds() > record.encoding.milliseconds()) record.encoding = *busy;
      }
      record.busy.encode_ms = record.encoding.milliseconds();
      totals_.busy.add(record.busy);
      if (record.frames > 0) report(record);
      flight.deliveries.clear();
      free_.push(&flight);
    }
  }

  void read_device_times(const Lane& lane, BatchRecord& record) const {
    const std::vector<std::string>& names = traffic_.executor.graph().stage_names();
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
    const FrameFormat& format = traffic_.executor.graph().format(Graph::kInput);
    record.batch = batches_reported_++;
    record.whole = {record.gathering.start, now()};
    record.fps = per_second(record.frames, record.whole.end - last_end_);
    record.compute_fps = per_second(record.frames, record.busy.compute_ms / 1000);
    record.megapixels_per_s = record.fps * format.width * format.height / 1e6;
    last_end_ = record.whole.end;
    if (traffic_.on_batch) traffic_.on_batch(record);
  }

  const Traffic& traffic_;
  Device& device_;
  int batch_;
  std::vector<Flight> flights_;
  Channel<Flight*> free_;
  Channel<Flight*> in_flight_;
  std::deque<Outlet> outlets_;
  TrafficTotals totals_;
  std::mutex error_mutex_;
  std::exception_ptr error_;

  // The submitting thread's.
  std::deque<HeldFrame> held_;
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

void Scheduler::prepare(const Executor& executor, BatchSizes sizes) {
  const Footprint footprint = executor.footprint(sizes.batch);
  if (std::ssize(lanes_) > sizes.streams) lanes_.resize(sizes.streams);
  try {
    // All the old buffers go before any new one comes.
    for (const auto& lane : lanes_) {
      if (lane->reserved() != footprint) lane->reserve({});
    }
    while (std::ssize(lanes_) < sizes.streams) lanes_.push_back(std::make_unique<Lane>(device_));
    for (const auto& lane : lanes_) lane->reserve(footprint);
  } catch (...) {
    lanes_.clear();
    throw;
  }
  batch_ = sizes.batch;
}

TrafficTotals Scheduler::run(const Traffic& traffic) {
  return Circuit(traffic, device_, lanes_, batch_).run();
}

}  // namespace framepipe
