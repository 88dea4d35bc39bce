#include "pipeline/engine/throughput.h"

#include <algorithm>
#include <cmath>

namespace framepipe::pipeline {
namespace {

constexpr double kLatencyStep = 1.01;  // from one count's value to the next

}  // namespace

void BusyTimes::add(const BusyTimes& more) {
  decode_ms += more.decode_ms;
  upload_ms += more.upload_ms;
  compute_ms += more.compute_ms;
  download_ms += more.download_ms;
  encode_ms += more.encode_ms;
  stages.resize(std::max(stages.size(), more.stages.size()));
  for (std::size_t i = 0; i < more.stages.size(); ++i) {
    stages[i].name = more.stages[i].name;
    stages[i].ms += more.stages[i].ms;
  }
}

std::string BusyTimes::bottleneck() const {
  const auto is_shorter = [](const StageTime& a, const StageTime& b) { return a.ms < b.ms; };
  return std::max({StageTime{"decode", decode_ms}, StageTime{"upload", upload_ms},
                   StageTime{"compute", compute_ms}, StageTime{"download", download_ms},
                   StageTime{"encode", encode_ms}},
                  is_shorter)
      .name;
}

void Latencies::add(double ms) {
  constexpr double kLeastMs = 0.001;
  ++counts_[static_cast<int>(
      std::lround(std::log(std::max(ms, kLeastMs)) / std::log(kLatencyStep)))];
  ++total_;
  worst_ms_ = std::max(worst_ms_, ms);
}

double Latencies::median_ms() const {
  std::int64_t seen = 0;
  for (const auto& [power, count] : counts_) {
    seen += count;
    if (2 * seen >= total_) return std::min(std::pow(kLatencyStep, power), worst_ms_);
  }
  return 0;
}

void BatchHistory::add(const BatchRecord& record) {
  if (records_.size() < kMostRecords) records_.emplace_back(record).busy = {};
  if (record.batch % batches_per_step_ == 0) {
    if (steps_.size() == kMostSteps) {
      for (std::size_t i = 0; i < kMostSteps / 2; ++i)
        steps_[i] = {steps_[2 * i + 1].end, steps_[2 * i].frames + steps_[2 * i + 1].frames};
      steps_.resize(kMostSteps / 2);
      batches_per_step_ *= 2;
    }
    steps_.emplace_back();
  }
  steps_.back().end = record.whole.end;
  steps_.back().frames += record.frames;
}

}  // namespace framepipe::pipeline
