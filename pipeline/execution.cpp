#include <atomic>
#include <future>
#include <mutex>
#include <utility>

#include "encode/output_file.h"
#include "framepipe/error.h"
#include "pipeline/run.h"

namespace framepipe {

/// Hands the inputs, in order, to whichever station is free.
class Run::Execution {
 public:
  Execution(Run& run, std::span<RunObserver* const> observers, std::stop_token stop)
      : run_(run), observers_(observers), stop_(std::move(stop)), summaries_(run.inputs_.size()) {}

  std::vector<Summary> process_all() {
    Workload workload{.inputs = 0, .only_photos = true};
    for (int position = 0; position < std::ssize(summaries_); ++position) {
      workload.inputs += run_.is_done(position) ? 0 : 1;
      workload.only_photos &= run_.inputs_[position].looks_like_photo();
    }
    // Starting CUDA takes a while, so the first input is opened meanwhile.
    if (workload.inputs > 0) {
      stations_opened_ = std::async(std::launch::async, [this, workload] {
        run_.stations_ = open_stations(run_.config_.settings, workload);
        for (std::size_t i = 1; i < run_.stations_.size(); ++i) {
          other_stations_.push_back(std::async(std::launch::async, [this, i] { serve(i); }));
        }
      });
    }
    serve(0);
    if (stations_opened_.valid()) stations_opened_.wait();
    for (std::future<void>& other : other_stations_) other.get();
    return std::move(summaries_);
  }

 private:
  void serve(std::size_t station) {
    Job finished;
    for (int position = next_++; position < std::ssize(summaries_); position = next_++) {
      finished.plan.reset();
      finished.input.reset();
      const Stopwatch clock;
      Summary& summary = summaries_[position];
      summary.input = run_.inputs_[position].path;
      try {
        finished = process(position, station, clock, summary);
      } catch (const std::exception& error) {
        record_failure(error, summary);
      }
      if (summary.seconds == 0) summary.seconds = clock.seconds();
      notify([&](RunObserver& observer) { observer.on_summary(position, summary); });
    }
    const std::scoped_lock lock(mutex_);
    run_.finished_jobs_.push_back(std::move(finished));
  }

  /// Returns the job only if its outputs were finished; dropping any other removes its files.
  Job process(int position, std::size_t station_index, const Stopwatch& clock, Summary& summary) {
    const RunOptions& options = run_.options_;
    if (run_.is_done(position) || stop_.stop_requested()) {
      summary.status = run_.is_done(position) ? RunStatus::kSkipped : RunStatus::kInterrupted;
      return {};
    }
    std::stop_source stop;
    const std::stop_callback pass_on(stop_, [&] { stop.request_stop(); });
    Job job{open_input({summary.input, options.sequence_fps, options.trim, stop.get_token()})};
    const Recording& recording = job.input->recording();
    std::vector<Target> targets = run_.claim_targets(position, recording);
    if (targets.empty() && !options.discard_output) {
      summary.status = RunStatus::kSkipped;
      return {};
    }

    if (station_index == 0) stations_opened_.get();
    Station& station = run_.stations_[station_index];
    summary.backend = station.device->backend();
    summary.device = station.device->name();
    Plan::SinkMaker make_own_sink;
    if (options.make_sink) {
      make_own_sink = [&](const SinkSetup& setup, int level) {
        return options.make_sink(setup, level, stop.get_token());
      };
    }
    job.plan = std::make_unique<Plan>(run_.config_, *job.input, std::move(targets), station,
                                      make_own_sink);
    Plan& plan = *job.plan;
    plan.reserve_memory();
    summary.decoder = plan.decoder().name;

    notify([&](RunObserver& observer) { observer.on_start(position, recording); });
    const TrafficTotals totals = plan.run(stop, clock, [&](const BatchRecord& record) {
      summary.frames += record.frames;
      notify([&](RunObserver& observer) { observer.on_batch(position, summary.input, record); });
    });
    summary.seconds = clock.seconds();
    summary.video_seconds = static_cast<double>(totals.duration) * recording.time_base.value();
    summary.peak_memory = {station.device->budget(MemorySpace::kHost).peak(),
                           station.device->budget(MemorySpace::kDevice).peak()};
    record_result(plan, totals, summary);
    if (totals.frames == 0) return {};
    return job;
  }

  void record_result(const Plan& plan, const TrafficTotals& totals, Summary& summary) const {
    summary.decoder = plan.decoder().name;
    summary.decoded_on_device = plan.decoder().on_device;
    summary.sizes = plan.sizes();
    summary.busy = totals.busy;
    if (totals.interrupted) {
      summary.status = RunStatus::kInterrupted;
    } else if (totals.frames == 0) {
      throw Error(plan.damage().value_or(
          run_.options_.trim.is_whole() ? "it holds no frames"
                                        : "it holds no frames in the part that was asked for"));
    } else if (plan.damage()) {
      summary.status = RunStatus::kDamaged;
      summary.error = plan.damage();
    }
    if (totals.frames == 0 || run_.options_.make_sink) return;
    for (std::size_t i = 0; i < plan.outputs().size(); ++i) {
      const Plan::Output& output = plan.outputs()[i];
      std::filesystem::path path = output.target.path;
      if (totals.interrupted && !is_stream(path)) path = partial_path(path);
      summary.outputs.push_back({path, output.sink->encoder_name(), totals.written[i],
                                 output.sink->dropped_streams(),
                                 output.sink->frames_without_position()});
    }
  }

  void record_failure(const std::exception& error, Summary& summary) const {
    // An interrupt while the input opens makes the opening fail.
    if (stop_.stop_requested() && !summary.backend) {
      summary.status = RunStatus::kInterrupted;
      return;
    }
    summary.status = RunStatus::kFailed;
    summary.error = error.what();
    summary.failure = std::current_exception();
  }

  template <typename Call>
  void notify(const Call& call) {
    const std::scoped_lock lock(mutex_);
    for (RunObserver* observer : observers_) call(*observer);
  }

  Run& run_;
  std::span<RunObserver* const> observers_;
  std::stop_token stop_;
  std::mutex mutex_;  ///< for the observers and the finished jobs
  std::vector<Summary> summaries_;
  std::atomic<int> next_ = 0;
  std::vector<std::future<void>> other_stations_;
  std::shared_future<void> stations_opened_;
};

std::vector<Summary> Run::execute(std::span<RunObserver* const> observers,
                                  const std::stop_token& stop) {
  return Execution(*this, observers, stop).process_all();
}

}  // namespace framepipe
