// The input is a transport stream. What is found in it must not depend on how it is read.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "decode/demux/transport_monitor.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::span bytes(data, size);
  framepipe::decode::TransportMonitor at_once;
  at_once.see(0, bytes);

  // Each read goes back over the one before, and the end is looked at early, as FFmpeg does.
  framepipe::decode::TransportMonitor in_steps;
  const std::size_t step = bytes.back() + 1;
  for (std::size_t at = 0; at < size; at += step) {
    in_steps.see(std::ssize(bytes) - 1, bytes.last(1));
    in_steps.see(static_cast<std::int64_t>(at), bytes.subspan(at, std::min(2 * step, size - at)));
  }

  if (at_once.ends_in_mid_packet() != in_steps.ends_in_mid_packet()) std::abort();
  for (std::int64_t at = 0; at < std::ssize(bytes); at += 47)
    if (at_once.take_breaks_up_to(at) != in_steps.take_breaks_up_to(at)) std::abort();
  return 0;
}
