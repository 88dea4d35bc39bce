#include "decode/telemetry/srt.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const decode::telemetry::Payload cue{0, 1, {data, data + size}};
  test::abort_unless_sane(decode::telemetry::parse_srt(cue.bytes));
  test::abort_unless_sane(decode::telemetry::parse_subtitles({&cue, 1}));
  test::abort_unless_sane(decode::telemetry::parse_substation(LineReader(cue.bytes)));
  return 0;
}
