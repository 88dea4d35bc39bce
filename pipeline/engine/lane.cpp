#include "pipeline/engine/lane.h"

#include <numeric>

namespace framepipe::pipeline {
namespace {

void fill_pool(BufferPool& pool, const std::vector<std::size_t>& sizes) {
  pool.trim();
  std::vector<Buffer> held;
  held.reserve(sizes.size());
  for (const std::size_t bytes : sizes) held.push_back(pool.acquire(bytes));
}

}  // namespace

std::size_t Footprint::bytes(MemorySpace space, const Device& device) const {
  const std::vector<std::size_t>& sizes = space == device.space() ? work : downloads;
  if (space == MemorySpace::kDevice && space != device.space()) return 0;
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
}

Lane::Lane(Device& device)
    : device_(device),
      stream_(device.make_stream()),
      pools_{device.make_pool(device.space()), device.make_pool(MemorySpace::kHost)} {}

void Lane::reserve(const Footprint& footprint) {
  if (footprint == reserved_) return;
  reserved_ = {};
  fill_pool(pools_.work, footprint.work);
  fill_pool(pools_.downloads, footprint.downloads);
  reserved_ = footprint;
}

const Event& Lane::mark(int activity) {
  if (activities_.size() == events_.size()) events_.push_back(device_.make_event());
  Event& event = *events_[activities_.size()];
  stream_->record(event);
  activities_.push_back(activity);
  return event;
}

LaneTimes Lane::wait_for_times(std::size_t stage_count) const {
  LaneTimes times{.stages = std::vector<double>(stage_count)};
  if (!activities_.empty()) events_[activities_.size() - 1]->synchronize();
  for (std::size_t i = 1; i < activities_.size(); ++i) {
    const int activity = activities_[i];
    if (activity == kIdle) continue;
    double& total = activity == kUpload     ? times.upload
                    : activity == kDownload ? times.download
                                            : times.stages[activity];
    total += events_[i]->milliseconds_since(*events_[i - 1]);
  }
  return times;
}

}  // namespace framepipe::pipeline
