#include "decode/live/connecting.h"

#include <algorithm>

#include "core/stopwatch.h"
#include "framepipe/error.h"
#include "media/interrupt.h"

namespace framepipe::decode {

std::unique_ptr<Demuxer> connect_patiently(const InputOptions& options, double seconds) {
  constexpr double kSecondsBetweenAttempts = 0.25;
  const double deadline = steady_seconds() + seconds;
  while (true) {
    const double start = steady_seconds();
    try {
      // A server can accept a connection and then say nothing.
      return std::make_unique<Demuxer>(options, std::min(deadline - start, kLongestSilence));
    } catch (const Error&) {
      const double next = std::max(start + kSecondsBetweenAttempts, steady_seconds());
      if (next >= deadline || !sleep_until(next, options.stop)) throw;
    }
  }
}

std::unique_ptr<Demuxer> open_demuxer(const InputOptions& options) {
  const double seconds = options.live.idle_timeout.value_or(av::Interrupt::kNoLimit);
  if (options.live.idle_timeout && is_network_address(options.path))
    return connect_patiently(options, seconds);
  return std::make_unique<Demuxer>(options, seconds);
}

}  // namespace framepipe::decode
