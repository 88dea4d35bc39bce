#include "encode/codec/jpeg_tables.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

namespace framepipe {
namespace {

using QuantizationTable = std::array<std::uint16_t, 64>;

// ITU-T T.81, tables K.1 and K.2.
// clang-format off
constexpr QuantizationTable kLumaSteps{
    16, 11, 10, 16,  24,  40,  51,  61,
    12, 12, 14, 19,  26,  58,  60,  55,
    14, 13, 16, 24,  40,  57,  69,  56,
    14, 17, 22, 29,  51,  87,  80,  62,
    18, 22, 37, 56,  68, 109, 103,  77,
    24, 35, 55, 64,  81, 104, 113,  92,
    49, 64, 78, 87, 103, 121, 120, 101,
    72, 92, 95, 98, 112, 100, 103,  99};
constexpr QuantizationTable kChromaSteps{
    17, 18, 24, 47, 99, 99, 99, 99,
    18, 21, 26, 66, 99, 99, 99, 99,
    24, 26, 56, 99, 99, 99, 99, 99,
    47, 66, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99};
// clang-format on

/// In memory that a codec context can own.
std::uint16_t* scaled_table(QuantizationTable steps, int quality) {
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  for (std::uint16_t& step : steps) step = std::clamp((step * percent + 50) / 100, 1, 255);
  void* copy = av_memdup(steps.data(), sizeof(steps));
  if (copy == nullptr) throw std::bad_alloc();
  return static_cast<std::uint16_t*>(copy);
}

}  // namespace

void set_jpeg_tables(AVCodecContext& context, int quality) {
  context.intra_matrix = scaled_table(kLumaSteps, quality);
  context.chroma_intra_matrix = scaled_table(kChromaSteps, quality);
}

}  // namespace framepipe
