#pragma once

#include <chrono>
#include <stop_token>

namespace framepipe {

/// Measures the seconds since its construction.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The reading of a clock that all threads share, and that never goes back.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Such a reading, which may be infinite, as a condition variable takes it.
std::chrono::steady_clock::time_point steady_time(double seconds);

/// Sleeps until `steady_seconds` reads that. False, at once, on a request to stop.
bool sleep_until(double seconds, const std::stop_token& stop);

}  // namespace framepipe
