#include <cstdint>

#include "decode/inventory/matroska_survey.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  decode::Findings findings;
  decode::survey_matroska(decode::FileBytes::in_memory(as_text({data, size}), true), findings);
  return 0;
}
