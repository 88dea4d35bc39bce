#include "decode/telemetry/parrot.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe::decode::telemetry;
  const Payload sample{0, 1, {data, data + size}};
  for (const ParrotLayout layout :
       {ParrotLayout::kVersion1, ParrotLayout::kVersion2Or3, ParrotLayout::kProtobuf})
    framepipe::test::abort_unless_sane(parse_parrot({&sample, 1}, layout));
  parrot_layout(sample.bytes);
  return 0;
}
