#pragma once

// The CABAC contexts that the encoder uses. They are numbered without the standard's gaps, since
// the coder's work grows with their count. The comments give each run's first ctxIdx.

#include <cstdint>

#include "encode/h26x/cabac_kernels.h"
#include "encode/h26x/group.h"

namespace framepipe::encode::h26x::h264::context {

inline constexpr int kTypeI = 0;            // 3
inline constexpr int kSkipP = 1;            // 11
inline constexpr int kTypeP = 4;            // 14
inline constexpr int kSubTypeP = 8;         // 21
inline constexpr int kSkipB = 9;            // 24
inline constexpr int kTypeB = 12;           // 27
inline constexpr int kMvd = 18;             // 40
inline constexpr int kQpDelta = 32;         // 60
inline constexpr int kChromaMode = 36;      // 64
inline constexpr int kIntraMode = 40;       // 68
inline constexpr int kPattern = 42;         // 73
inline constexpr int kCodedBlock = 54;      // 97
inline constexpr int kTransformSize = 115;  // 399

struct BlockContexts {
  int significant;
  int last;
  int level;
};

inline constexpr BlockContexts kChromaDc{62, 79, 96};   // 149, 210 and 257
inline constexpr BlockContexts kChromaAc{65, 82, 105};  // 152, 213 and 266
inline constexpr BlockContexts kLuma{118, 133, 142};    // 402, 417 and 426
inline constexpr int kCount = 152;

/// The ctxIdxInc of significant_coeff_flag and last_significant_coeff_flag at a place in the scan.
struct PlaceOffsets {
  std::uint8_t significant;
  std::uint8_t last;

  FRAMEPIPE_HD constexpr PlaceOffsets(int of_significant, int of_last)
      : significant(of_significant), last(of_last) {}
};

/// Table 9-43.
FRAMEPIPE_INLINE PlaceOffsets luma_offsets(int place) {
  static constexpr std::uint8_t kSignificant[63] = {
      0,  1,  2, 3, 4, 5,  5,  4,  4,  3, 3, 4,  4,  4,  5,  5,  4,  4,  4,  4,  3,
      3,  6,  7, 7, 7, 8,  9,  10, 9,  8, 7, 7,  6,  11, 12, 13, 11, 6,  7,  8,  9,
      14, 10, 9, 8, 6, 11, 12, 13, 11, 6, 9, 14, 10, 9,  11, 12, 13, 11, 14, 10, 12};
  static constexpr std::uint8_t kLast[63] = {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                             2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,
                                             3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4,
                                             5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8};
  return {kSignificant[place], kLast[place]};
}

/// The table that P-slices and B-slices start from.
inline constexpr int kCabacInitIdc = 0;

/// The state in which each context starts a slice.
ContextStates initial_states(PictureType type, int slice_qp);

}  // namespace framepipe::encode::h26x::h264::context
