#include "tests/support/frame_hash.h"

#include <string_view>
#include <vector>

namespace framepipe::test {
namespace {

/// Mixes one of a plane's `step` interleaved components into `hash`.
template <typename T>
void hash_component(std::size_t& hash, const Plane& plane, int first, int step, int shift) {
  std::vector<T> values(plane.width / step);
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  for (int y = 0; y < plane.height; ++y) {
    const T* row = plane.row<T>(0, y) + first;
    for (std::size_t x = 0; x < values.size(); ++x) values[x] = row[x * step] >> shift;
    hash = 31 * hash + std::hash<std::string_view>()(bytes);
  }
}

}  // namespace

std::size_t hash_frame(const Batch& frame) {
  const FrameFormat& format = frame.format;
  const bool is_semi_planar = format.layout == Layout::kSemiPlanar;
  const int shift = is_semi_planar && format.depth > 8 ? 16 - format.depth : 0;
  const auto mix_in =
      format.depth == 8 ? hash_component<std::uint8_t> : hash_component<std::uint16_t>;
  std::size_t hash = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const int components = is_semi_planar && plane == 1 ? 2 : 1;
    for (int k = 0; k < components; ++k) mix_in(hash, frame.planes[plane], k, components, shift);
  }
  return hash;
}

}  // namespace framepipe::test
