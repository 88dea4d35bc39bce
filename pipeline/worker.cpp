#include "pipeline/worker.h"

#include <algorithm>
#include <utility>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "core/log.h"
#include "framepipe/error.h"

namespace framepipe::pipeline {
namespace {

/// 0 if there is no GPU.
std::size_t least_memory(const std::vector<GpuTraits>& gpus) {
  return gpus.empty() ? 0 : std::ranges::min(gpus, {}, &GpuTraits::memory_bytes).memory_bytes;
}

/// On a GPU much of a photo's time is spent waiting, so more are in flight where each has a GiB.
int most_photos(const std::vector<GpuTraits>& gpus) {
  constexpr int kUsual = 8;
  return std::clamp(static_cast<int>(least_memory(gpus) >> 30U), kUsual, 2 * kUsual);
}

/// Two short videos fall into step on a GPU, and leave its encoders idle while both start to
/// decode. A third breaks that step, but is worth its share of the memory only where there is
/// plenty.
int most_videos(const std::vector<GpuTraits>& gpus) {
  constexpr std::size_t kBytesForThree = std::size_t{32} << 30;
  return least_memory(gpus) >= kBytesForThree ? 3 : 2;
}

int jobs_for_each_device(const std::vector<GpuTraits>& gpus, const Settings& settings,
                         Workload workload, int threads) {
  constexpr int kThreadsForTwoVideos = 8;
  if (settings.jobs) return *settings.jobs;
  if (settings.max_memory != kNoMemoryLimit) return 1;
  // A photo's codecs keep one thread busy. A video's keep them all busy but as it opens and closes,
  // and a second video fills those gaps.
  if (workload.only_photos) return std::min(threads, most_photos(gpus));
  return !settings.threads && threads >= kThreadsForTwoVideos ? most_videos(gpus) : 1;
}

/// What one worker keeps idle must not be the reason why another on its GPU runs out of memory.
void share_idle_memory(std::vector<Worker>& workers, int devices) {
  for (int i = 0; i < std::ssize(workers); ++i) {
    Worker& worker = workers[i];
    worker.decoders =
        i < devices ? std::make_shared<decode::DecoderPool>() : workers[i % devices].decoders;
    worker.device->count_on(worker.decoders);
    for (int other = i % devices; other < std::ssize(workers); other += devices)
      if (other != i) worker.device->count_on(workers[other].device->spare_blocks());
  }
}

/// On the CPU if there are no `gpus`.
std::vector<Worker> open_workers_on(const std::vector<GpuTraits>& gpus, const Settings& settings,
                                    Workload workload) {
  const int threads = settings.threads.value_or(available_cores());
  const int devices = std::max(1, static_cast<int>(gpus.size()));
  const int count = std::clamp(
      workload.inputs, 1,
      devices * jobs_for_each_device(gpus, settings, workload, std::max(1, threads / devices)));
  const int sharing_a_gpu = ceil_div(count, devices);
  // Unless told a number, each video may use every core, since the last one runs alone.
  const bool shares_threads = settings.threads || workload.only_photos;

  std::vector<Worker> workers(count);
  for (int i = 0; i < count; ++i) {
    Worker& worker = workers[i];
    worker.threads = shares_threads ? std::max(1, threads / count) : threads;
    if (gpus.empty()) {
      worker.device = open_cpu_device(worker.threads, settings.max_memory);
    } else {
      worker.device = open_cuda_device(gpus[i % devices], settings.max_memory);
    }
    worker.scheduler = std::make_unique<Scheduler>(*worker.device);
    // What a cache holds for one photo might take the room that the next needs under a cap.
    if (settings.max_memory == kNoMemoryLimit)
      worker.cache = std::make_unique<SetupCache>(workload.photos);
    worker.room = {worker.device->available_bytes(MemorySpace::kHost) / count,
                   worker.device->available_bytes(MemorySpace::kDevice) / sharing_a_gpu};
    // The driver rounds allocations up, and loads kernels into the same memory.
    worker.room.device -= worker.room.device / 16;
  }
  if (!gpus.empty() && workload.inputs > 1 && settings.max_memory == kNoMemoryLimit)
    share_idle_memory(workers, devices);
  return workers;
}

std::vector<Worker> open_gpu_workers(const Settings& settings, Workload workload) {
  std::vector<GpuTraits> gpus;
  gpus.reserve(settings.devices.size());
  for (const int ordinal : settings.devices) gpus.push_back(find_gpu(ordinal));
  if (gpus.empty()) gpus.push_back(find_gpu(0));
  return open_workers_on(gpus, settings, workload);
}

bool machine_has_gpu() {
  try {
    return !list_gpus().empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void Worker::expect(const FrameFormat& format) {
  if (std::exchange(last_format, format).value_or(format) == format) return;
  device->spare_blocks()->release_idle();
  device->make_room(room.device);
}

std::vector<Worker> open_workers(const Settings& settings, Workload workload) {
  if (settings.backend == Backend::kCpu) return open_workers_on({}, settings, workload);
  // A GPU that is named, on a machine that has some, is not passed over in silence.
  if (settings.backend == Backend::kCuda || (!settings.devices.empty() && machine_has_gpu())) {
    return open_gpu_workers(settings, workload);
  }
  try {
    std::vector<Worker> workers = open_gpu_workers(settings, workload);
    log::info("back end: cuda, on {}", workers.front().device->name());
    return workers;
  } catch (const Error& error) {
    log::info("back end: cpu, because {}", error.what());
  }
  return open_workers_on({}, settings, workload);
}

}  // namespace framepipe::pipeline
