#pragma once

#include <array>
#include <optional>

#include "encode/image/reframing.h"
#include "encode/negotiation.h"

namespace framepipe::test {

/// A picture as it is, cropped, stretched and tiled.
inline std::array<encode::Reframing, 4> reframings_of(const FrameFormat& stored) {
  const FrameFormat whole = encode::upright(stored);
  const FrameFormat half{.width = ceil_div(whole.width, 2), .height = ceil_div(whole.height, 2)};
  return {{{stored, media::Framing{}, whole},
           {stored, media::Framing{0.25, 0.5, 0.5, 0.5}, half},
           {stored, media::Framing{}, {.width = 300, .height = 20}},
           {stored, std::nullopt, whole}}};
}

}  // namespace framepipe::test
