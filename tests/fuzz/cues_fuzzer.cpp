// The input is a sidecar, which is cut as each kind. A cut must not make new cues.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/bytes.h"
#include "encode/sinks/cue_cutter.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  for (const auto cut : {encode::cut_subrip, encode::cut_substation}) {
    std::string result(text::kByteOrderMark);
    LineReader original(as_text({data, size}));
    const encode::CueCount all = cut(original, {.start = 0.02, .end = 1.5},
                                     [&](std::string_view line) { result.append(line) += '\n'; });
    LineReader copy(result);
    if (cut(copy, {}, [](std::string_view /*line*/) {}).timed > all.timed) std::abort();
  }
  return 0;
}
