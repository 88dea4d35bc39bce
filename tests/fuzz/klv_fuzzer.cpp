#include "decode/telemetry/klv.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe::decode::telemetry;
  // Twice, since the items of one set hold for the next.
  const Payload packets[] = {{0, 1, {data, data + size}}, {1, 1, {data, data + size / 2}}};
  framepipe::test::abort_unless_sane(parse_klv(packets));
  return 0;
}
