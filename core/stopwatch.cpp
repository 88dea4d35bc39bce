#include "core/stopwatch.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace framepipe {

std::chrono::steady_clock::time_point steady_time(double seconds) {
  constexpr double kLatest = 4e9;  // over a century, and within the clock's range
  using Clock = std::chrono::steady_clock;
  return Clock::time_point(std::chrono::ceil<Clock::duration>(
      std::chrono::duration<double>(std::clamp(seconds, 0.0, kLatest))));
}

bool sleep_until(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, steady_time(seconds), [] { return false; });
  return !stop.stop_requested();
}

}  // namespace framepipe
