// The input is an MP4 file with one telemetry track to relabel.

#include <cstdint>
#include <cstdlib>

#include "encode/mux/container_writer.h"
#include "framepipe/error.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  static const test::TempFolder folder;
  encode::OutputFile file(folder / "fuzz.mp4", {}, {.access = encode::OutputFile::Access::kRandom});
  file.write(std::as_bytes(std::span(data, size)));
  try {
    const std::string types[] = {"djmd"};
    encode::relabel_telemetry(file, types);
  } catch (const Error&) {
    return 0;
  }
  if (file.seek(0, SEEK_END) != static_cast<std::int64_t>(size)) std::abort();
  return 0;
}
