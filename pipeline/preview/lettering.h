#pragma once

#include <string_view>

#include "core/batch.h"

namespace framepipe {

// In dots.
inline constexpr int kLetterHeight = 7;
inline constexpr int kLetterAdvance = 6;

/// Writes in white capitals, made of square dots of `dot` pixels, so that no font need be
/// installed. It has a-z, digits and `,:_`. The text must fit.
void draw_text(const Batch& picture, std::string_view text, int x, int y, int dot);

}  // namespace framepipe
