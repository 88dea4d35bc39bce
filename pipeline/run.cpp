#include "pipeline/run.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <mutex>
#include <utility>

#include "core/log.h"
#include "framepipe/error.h"
#include "pipeline/files/leftovers.h"

namespace framepipe::pipeline {
namespace {

std::vector<Target> unnamed_targets(const OutputConfig& output) {
  std::vector<Target> targets(std::max<std::size_t>(output.level_sigmas.size(), 1));
  for (int level = 0; level < std::ssize(targets); ++level) targets[level].level = level;
  return targets;
}

bool plays(const Target& target) {
  if (target.image_path) return false;
  const encode::OutputKind kind = encode::output_kind(target.path);
  return kind == encode::OutputKind::kVideo || kind == encode::OutputKind::kY4m;
}

}  // namespace

Run::Run(Config config, RunOptions options)
    : config_(std::move(config)),
      options_(std::move(options)),
      inputs_(find_inputs(options_.inputs)),
      claims_(options_.existing) {
  if (std::count(options_.inputs.begin(), options_.inputs.end(), "-") > 1) {
    throw UsageError("standard input can be read only once");
  }
  encode::refuse_address(options_.output_folder);
  claims_.add_config(config_);
  for (const InputName& input : inputs_) claims_.add_input(input);
  for (const auto& [kind, path] : options_.record_files) {
    claims_.claim_extra(path, RecordFile::flag(kind));
    RecordFile::check(path, kind, options_.overwrites());
  }

  // Opening every input would cost as much as processing a photo, so this goes by their names.
  for (int position = 0; position < std::ssize(inputs_); ++position) {
    std::vector<std::filesystem::path>& paths = expected_outputs_.emplace_back();
    for (Target& target : claim_names(position, inputs_[position].looks_like_photo())) {
      paths.push_back(std::move(target.path));
    }
  }
}

decode::InputOptions Run::input_options(int position, std::stop_token stop) const {
  return options_.for_input(inputs_[position], config_.settings, std::move(stop));
}

std::vector<Target> Run::claim_targets(int position, const media::Recording& recording) {
  std::vector<Target> targets = claim_names(position, recording.is_photo);
  if (!options_.make_sink) claims_.claim_companions(targets, recording, position);
  return targets;
}

void Run::hint_at_sequence(const Plan& plan, const media::Recording& recording) {
  if (!recording.is_photo || !plan.selects_frames()) return;
  std::call_once(sequence_hint_, [] {
    log::info(
        "select keeps every photo that is an input of its own; to choose among photos, give them "
        "as one sequence, such as DJI_%04d.JPG");
  });
}

std::vector<Target> Run::claim_names(int position, bool is_photo) {
  if (options_.discard_output) return {};
  if (options_.make_sink) return unnamed_targets(config_.outputs.front());
  const InputName& input = inputs_[position];
  return claims_.claim(name_targets(config_, input, is_photo, options_.output_folder), input,
                       position);
}

/// Hands the inputs, in order, to whichever worker is free.
class Run::Execution {
 public:
  Execution(Run& run, std::span<RunObserver* const> observers, std::stop_token stop)
      : run_(run), observers_(observers), stop_(std::move(stop)), summaries_(run.inputs_.size()) {}

  std::vector<Summary> process_all() {
    Workload workload{.inputs = 0, .only_photos = true};
    for (int position = 0; position < std::ssize(summaries_); ++position) {
      workload.inputs += run_.is_done(position) ? 0 : 1;
      const bool is_photo = run_.inputs_[position].looks_like_photo();
      workload.photos += is_photo ? 1 : 0;
      workload.only_photos &= is_photo;
    }
    // Starting CUDA takes a while, so the first input is opened meanwhile.
    if (workload.inputs > 0) {
      workers_opened_ = std::async(std::launch::async, [this, workload] {
        run_.workers_ = open_workers(run_.config_.settings, workload);
        for (std::size_t i = 1; i < run_.workers_.size(); ++i) {
          other_workers_.push_back(std::async(std::launch::async, [this, i] { serve(i); }));
        }
      });
    }
    serve(0);
    if (workers_opened_.valid()) workers_opened_.wait();
    for (std::future<void>& other : other_workers_) other.get();
    return std::move(summaries_);
  }

 private:
  void serve(std::size_t worker) {
    PlannedInput finished;
    for (int position = next_++; position < std::ssize(summaries_); position = next_++) {
      if (finished.plan) {
        run_.workers_[worker].device->recycle([&] {
          finished.plan.reset();
          finished.input.reset();
        });
      }
      const Stopwatch clock;
      Summary& summary = summaries_[position];
      summary.input = run_.inputs_[position].shown();
      try {
        finished = process(position, worker, clock, summary);
      } catch (const std::exception& error) {
        record_failure(error, summary);
      }
      if (summary.seconds == 0) summary.seconds = clock.seconds();
      notify([&](RunObserver& observer) { observer.on_summary(position, summary); });
    }
    const std::scoped_lock lock(mutex_);
    run_.last_inputs_.push_back(std::move(finished));
  }

  /// Returns the input and its plan only if its outputs were finished; dropping any other removes
  /// its files.
  PlannedInput process(int position, std::size_t worker_index, const Stopwatch& clock,
                       Summary& summary) {
    const RunOptions& options = run_.options_;
    if (run_.is_done(position) || stop_.stop_requested()) {
      summary.status = run_.is_done(position) ? RunStatus::kSkipped : RunStatus::kInterrupted;
      return {};
    }
    std::stop_source stop;
    const std::stop_callback pass_on(stop_, [&] { stop.request_stop(); });
    PlannedInput planned{decode::open_input(run_.input_options(position, stop.get_token()))};
    const media::Recording& recording = planned.input->recording();
    summary.is_live = recording.is_live;
    std::vector<Target> targets = run_.claim_targets(position, recording);
    if (targets.empty() && !options.discard_output) {
      summary.status = RunStatus::kSkipped;
      return {};
    }
    for (Target& target : targets) target.rules.stop = stop.get_token();

    if (worker_index == 0) workers_opened_.get();
    Worker& worker = run_.workers_[worker_index];
    summary.backend = worker.device->backend();
    summary.device = worker.device->name();
    Plan::SinkMaker make_own_sink;
    if (options.make_sink) {
      make_own_sink = [&](const encode::SinkSetup& setup, int level) {
        return options.make_sink(setup, level, stop.get_token());
      };
    }
    planned.plan =
        std::make_unique<Plan>(run_.config_, *planned.input, targets, worker, make_own_sink);
    Plan& plan = *planned.plan;
    run_.hint_at_sequence(plan, recording);
    plan.reserve_memory();
    summary.decoder = plan.decoder().name;

    notify([&](RunObserver& observer) { observer.on_start(position, recording); });
    const LoopTotals totals = plan.run(stop, clock, [&](const BatchRecord& record) {
      summary.frames += record.frames;
      notify([&](RunObserver& observer) { observer.on_batch(position, summary.input, record); });
    });
    summary.seconds = clock.seconds();
    summary.video_seconds = static_cast<double>(totals.duration) * recording.time_base.value();
    summary.peak_memory = {worker.device->budget(MemorySpace::kHost).peak(),
                           worker.device->budget(MemorySpace::kDevice).peak()};
    record_result(plan, totals, summary);
    if (totals.frames == 0) return {};
    if (!options.make_sink) {
      std::vector<std::filesystem::path> locations;
      for (const Plan::Output& output : plan.outputs())
        locations.push_back(output.sink->location());
      clear_leftovers(targets, locations, recording, run_.claims_);
    }
    return planned;
  }

  void record_result(const Plan& plan, const LoopTotals& totals, Summary& summary) const {
    summary.decoder = plan.decoder().name;
    summary.decoded_on_device = plan.decoder().on_device;
    summary.decoded_by_nvdec = plan.decoder().uses_nvdec;
    summary.sizes = plan.sizes();
    summary.busy = totals.busy;
    summary.frames_dropped = plan.frames_dropped();
    summary.median_latency_ms = totals.latencies.median_ms();
    summary.worst_latency_ms = totals.latencies.worst_ms();
    const auto is_cut_short = [](const Plan::Output& output) {
      return output.sink->is_cut_short();
    };
    if (totals.interrupted ||
        std::any_of(plan.outputs().begin(), plan.outputs().end(), is_cut_short)) {
      summary.status = RunStatus::kInterrupted;
      if (summary.is_live) summary.error = plan.damage();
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
      const auto& [target, sink] = plan.outputs()[i];
      OutputSummary output{sink->location(),
                           sink->encoder_name(),
                           totals.written[i],
                           sink->dropped_streams(),
                           sink->frames_without_position(),
                           sink->skipped_encoders(),
                           sink->bytes_written()};
      output.transmission = sink->transmission();
      if (output.transmission) output.frames -= output.transmission->frames_dropped;
      if (plays(target))
        output.bit_rate = std::llround(per_second(8.0 * output.bytes, summary.video_seconds));
      summary.outputs.push_back(std::move(output));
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
  std::mutex mutex_;  ///< for the observers and `last_inputs_`
  std::vector<Summary> summaries_;
  std::atomic<int> next_ = 0;
  std::vector<std::future<void>> other_workers_;
  std::shared_future<void> workers_opened_;
};

std::vector<Summary> Run::execute(std::span<RunObserver* const> observers,
                                  const std::stop_token& stop) {
  return Execution(*this, observers, stop).process_all();
}

}  // namespace framepipe::pipeline
