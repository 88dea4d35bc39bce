#include <cstdlib>

#include "decode/telemetry/gpmd.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string bytes(data, data + size);
  // Twice, since one packet's records bear on the next.
  const decode::telemetry::Payload packets[] = {{0, 1, bytes}, {1, 1, bytes}};
  test::abort_unless_sane(decode::telemetry::parse_gpmd(packets));
  if (decode::telemetry::model_in_gpmf(bytes).size() > size) std::abort();
  return 0;
}
