#pragma once

// Prediction from the samples above and to the left (8.3.2 and 8.3.4).

#include "encode/h26x/h264/macroblock.h"

namespace framepipe::encode::h26x::h264 {

inline constexpr int kLumaModes = 9;
inline constexpr int kChromaModes = 4;
inline constexpr int kDcMode = 2;

/// The samples around a quadrant in one line: up its left side, round the corner and along the top.
/// Every sample of every Intra_8x8 mode is one of them, or a mean of two or three in a row. So a
/// table can give the modes, and threads that try different ones run the same code.
struct Border {
  static constexpr int kLength = 25;
  static constexpr int kCorner = 8;
  /// Where the means of two and of three start in `values`, and where the DC mode's is.
  static constexpr int kPairs = kLength;
  static constexpr int kTriples = 2 * kLength;
  static constexpr int kDc = 3 * kLength;

  std::uint8_t values[kDc + 1];
};

/// What is known around one quadrant.
struct BorderSource {
  Samples corner;  ///< starts at the quadrant
  bool has_left;
  bool has_top;
  bool has_top_right;

  FRAMEPIPE_INLINE BorderSource(Samples macroblock, int columns, int x, int y, int quadrant)
      : corner{macroblock.at(quadrant % 2 * 8, quadrant / 2 * 8), macroblock.pitch},
        has_left(x > 0 || quadrant % 2 != 0),
        has_top(y > 0 || quadrant / 2 != 0),
        has_top_right(has_top && quadrant != 3 && (quadrant != 1 || x + 1 < columns)) {}

  FRAMEPIPE_INLINE bool allows(int mode) const {
    constexpr int kNeedTop = 0b011111001;
    constexpr int kNeedLeft = 0b101110010;
    return (has_top || (kNeedTop >> mode & 1) == 0) && (has_left || (kNeedLeft >> mode & 1) == 0);
  }

  /// Sample `i` of the line, after the filter of 8.3.2.2.1.
  FRAMEPIPE_INLINE int filtered(int i) const {
    if (!has_left && !has_top) return 128;
    const auto raw = [&](int place) {
      const int known = clamp(place, has_left ? 0 : 9, has_top_right ? 24 : has_top ? 16 : 7);
      return *corner.at(std::max(known - 9, -1), std::max(7 - known, -1));
    };
    return (raw(i - 1) + 2 * raw(i) + raw(i + 1) + 2) >> 2;
  }

  /// Fills in the means at place `i`, once the line itself is there.
  FRAMEPIPE_INLINE void add_means(Border& border, int i) const {
    std::uint8_t* line = border.values;
    const int next = line[std::min(i + 1, Border::kLength - 1)];
    line[Border::kPairs + i] = (line[i] + next + 1) >> 1;
    line[Border::kTriples + i] = (line[std::max(i - 1, 0)] + 2 * line[i] + next + 2) >> 2;
    if (i != 0) return;
    int sum = 8;
    for (int k = 0; k < 8; ++k) sum += line[has_left ? k : 9 + k] + line[has_top ? 9 + k : k];
    line[Border::kDc] = sum >> 4;
  }
};

/// For each mode and sample, its place in `Border::values` (8.3.2.2.2 to 8.3.2.2.10).
struct ModeTable {
  alignas(8) std::uint8_t places[kLumaModes][64];

  /// This is no constructor, since nvcc would then leave a static table as zeros on the GPU.
  FRAMEPIPE_HD static constexpr ModeTable make() {
    ModeTable table{};
    for (int i = 0; i < kLumaModes * 64; ++i)
      table.places[i / 64][i % 64] = place(i / 64, i % 8, i / 8 % 8);
    return table;
  }

  FRAMEPIPE_HD static constexpr int place(int mode, int x, int y) {
    constexpr int kTwo = Border::kPairs;
    constexpr int kThree = Border::kTriples;
    switch (mode) {
      case 0:  // vertical
        return 9 + x;
      case 1:  // horizontal
        return 7 - y;
      case 3:  // diagonal down left
        return kThree + 10 + x + y;
      case 4:  // diagonal down right
        return kThree + 8 + x - y;
      case 5:  // vertical right
        return 2 * x < y ? kThree + 9 + 2 * x - y : (y % 2 == 0 ? kTwo : kThree) + 8 + x - y / 2;
      case 6:  // horizontal down
        return 2 * y < x ? kThree + 7 + x - 2 * y
                         : (x % 2 == 0 ? kTwo + 7 : kThree + 8) - y + x / 2;
      case 7:  // vertical left
        return (y % 2 == 0 ? kTwo + 9 : kThree + 10) + x + y / 2;
      case 8:  // horizontal up
        return x + 2 * y > 13 ? 0 : (x % 2 == 0 ? kTwo : kThree) + 6 - y - x / 2;
      default:
        return Border::kDc;
    }
  }
};

FRAMEPIPE_INLINE Row predict_intra_row(const Border& border, int mode, int row) {
  static constexpr ModeTable kTable = ModeTable::make();
  const Row places = load_aligned<Row>(&kTable.places[mode][8 * row]);
  return make_row([&](int x) { return border.values[sample_of(places, x)]; });
}

/// The modes are DC, horizontal, vertical and plane.
FRAMEPIPE_INLINE bool allows_chroma_mode(int x, int y, int mode) {
  return (x > 0 || mode % 2 == 0) && (y > 0 || mode < 2);
}

/// One row of a chroma plane of the macroblock at `x` and `y`, at which `plane` starts.
FRAMEPIPE_INLINE Row predict_intra_chroma_row(Samples plane, int x, int y, int mode, int row) {
  const auto top = [&](int i) -> int { return *plane.at(i, -1); };
  const auto left = [&](int i) -> int { return *plane.at(-1, i); };
  if (mode == 1) return left(row) * kEachByte;
  if (mode == 2) return make_row(top);
  if (mode == 3) {
    const auto slope = [&](const auto& side) {
      int sum = 0;
      for (int i = 1; i <= 4; ++i) sum += i * (side(3 + i) - side(3 - i));
      return (34 * sum + 32) >> 6;
    };
    const int middle = 16 * (top(7) + left(7)) + slope(left) * (row - 3) + 16;
    const int across = slope(top);
    return make_row([&](int i) { return clip_sample((middle + across * (i - 3)) >> 5); });
  }
  const auto mean = [&](int column) -> Row {
    if (x == 0 && y == 0) return 128;
    // The two blocks off the diagonal take only the side that they touch, if it is there.
    const bool takes_top = y > 0 && (x == 0 || column >= row / 4);
    const bool takes_left = x > 0 && (y == 0 || row / 4 >= column);
    int sum = 0;
    for (int i = 0; i < 4; ++i)
      sum += (takes_top ? top(4 * column + i) : 0) + (takes_left ? left(row / 4 * 4 + i) : 0);
    return takes_top && takes_left ? (sum + 4) >> 3 : (sum + 2) >> 2;
  };
  return (mean(0) | mean(1) << 32) * 0x01010101;
}

/// predIntra8x8PredMode (8.3.2.1). `own` has the modes of the quadrants before this one.
FRAMEPIPE_INLINE int predicted_mode(const PictureSet& set, const PictureView& picture, int x, int y,
                                    int quadrant, const std::uint8_t* own) {
  const bool on_left = quadrant % 2 == 0;
  const bool on_top = quadrant / 2 == 0;
  if ((on_left && x == 0) || (on_top && y == 0)) return kDcMode;
  const auto mode_in = [&](int at, int other) -> int {
    const Macroblock& neighbour = picture.macroblocks[at];
    return neighbour.shape == Shape::kIntra ? neighbour.intra_modes[other] : kDcMode;
  };
  return std::min<int>(on_left ? mode_in(set.address(x - 1, y), quadrant + 1) : own[quadrant - 1],
                       on_top ? mode_in(set.address(x, y - 1), quadrant + 2) : own[quadrant - 2]);
}

}  // namespace framepipe::encode::h26x::h264
