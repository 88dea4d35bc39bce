#include <cstdint>
#include <cstdlib>

#include "framepipe/error.h"
#include "stages/common/cube.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  try {
    const stages::Cube cube =
        stages::parse_cube({reinterpret_cast<const char*>(data), size}, "fuzz.cube");
    // The kernel indexes the tables by their sizes alone.
    const int side = cube.lattice.size;
    if (std::ssize(cube.curves.colors) != cube.curves.size ||
        std::ssize(cube.lattice.colors) != side * side * side)
      std::abort();
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
