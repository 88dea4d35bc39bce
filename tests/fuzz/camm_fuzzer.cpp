#include "decode/telemetry/camm.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe::decode::telemetry;
  const Payload sample{0, 1, {data, data + size}};
  framepipe::test::abort_unless_sane(parse_camm({&sample, 1}));
  return 0;
}
