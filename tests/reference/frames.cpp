#include "tests/reference/frames.h"

#include <algorithm>
#include <cstdint>

namespace framepipe::reference {
namespace {

template <typename Body>
void on_sample_type(SampleType type, const Body& body) {
  if (type == SampleType::kU8) body(std::uint8_t{});
  if (type == SampleType::kU16) body(std::uint16_t{});
  if (type == SampleType::kF32) body(float{});
}

std::vector<std::byte> room_for_frame(const Plane& plane) {
  return std::vector<std::byte>(static_cast<std::size_t>(plane.row_bytes()) * plane.height);
}

}  // namespace

Image read_frame(const Plane& plane, int frame) {
  Image image(plane.width, plane.height);
  on_sample_type(plane.type, [&]<typename T>(T) {
    for (int y = 0; y < plane.height; ++y)
      std::copy_n(plane.row<T>(frame, y), plane.width, &image.at(0, y));
  });
  return image;
}

void write_frame(const Image& image, const Plane& plane, int frame) {
  on_sample_type(plane.type, [&]<typename T>(T) {
    for (int y = 0; y < plane.height; ++y)
      std::copy_n(&image.at(0, y), plane.width, plane.row<T>(frame, y));
  });
}

Image download_frame(Stream& stream, const Plane& plane, int frame) {
  std::vector<std::byte> bytes = room_for_frame(plane);
  const Plane host = packed_at(bytes.data(), plane.shape(), 1);
  stream.copy(plane.frame_range(frame, 1), host);
  stream.synchronize();
  return read_frame(host, 0);
}

void upload_frame(Stream& stream, const Image& image, const Plane& plane, int frame) {
  std::vector<std::byte> bytes = room_for_frame(plane);
  const Plane host = packed_at(bytes.data(), plane.shape(), 1);
  write_frame(image, host, 0);
  stream.copy(host, plane.frame_range(frame, 1));
  stream.synchronize();
}

}  // namespace framepipe::reference
