// The input is a `djmd` sample. It lacks none of its own headers, and they stand by themselves.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/bytes.h"
#include "decode/telemetry/djmd.h"
#include "tests/fuzz/flight_log_check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string_view sample = as_text({data, size});
  decode::telemetry::DjmdHeaders headers;
  headers.remember(sample);
  const std::string all = headers.missing_from("");
  if (all.size() > size || !headers.missing_from(sample).empty()) std::abort();
  if (!headers.missing_from(all).empty()) std::abort();
  if (decode::telemetry::model_in_djmd(sample).size() > size) std::abort();
  const decode::telemetry::Payload payload{0, 1, std::string(sample)};
  test::abort_unless_sane(decode::telemetry::parse_djmd({&payload, 1}));
  return 0;
}
