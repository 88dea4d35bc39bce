#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/batch.h"
#include "tests/reference/image.h"

namespace framepipe::test {

using reference::Image;
using reference::Picture;

struct Clip {
  FrameFormat format;
  std::vector<Picture> frames;
  std::vector<FrameInfo> infos;

  /// Adds a frame at its place in a clip of 30 frames a second.
  void append(Picture picture);
};

/// The most that a sample may be from its exact value: rounding, and float arithmetic at 16 bits.
inline constexpr double kRounding = 0.53;

/// RGB is full range; the rest are limited.
FrameFormat format_of(const std::string& pixel_format, int width, int height);

/// Fails the test, naming the frame, plane and samples, unless `got` is `expect` of each of the
/// frames of `input`.
void expect_frames(const Clip& got, const Clip& input, double tolerance,
                   const std::function<Picture(const Picture&)>& expect);

}  // namespace framepipe::test
