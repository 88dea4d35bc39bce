#pragma once

// Prediction from the samples around a block (8.4.4.2), and of the mode that does it (8.4.2).

#include <cstdint>

#include "encode/h26x/hevc/coding_tree.h"

namespace framepipe::encode::h26x::hevc {

inline constexpr int kPlanar = 0;
inline constexpr int kDc = 1;
inline constexpr int kFirstAngle = 2;
inline constexpr int kHorizontal = 10;
inline constexpr int kVertical = 26;
inline constexpr int kLastAngle = 34;

/// candModeList of the unit that starts at `block` of the tree at `x` and `y`.
struct LikelyModes {
  int first;
  int second;
  int third;

  FRAMEPIPE_INLINE LikelyModes(const PictureSet& set, const PictureView& picture, int x, int y,
                               int block) {
    const CodingTree* tree = picture.trees + set.tree_address(x, y);
    const auto mode_at = [&](int column, int row) -> int {
      if (row < 0 || (column < 0 && x == 0)) return kDc;
      const CodingTree& other = column < 0 ? tree[-1] : *tree;
      const int at = block_at(column, row);
      return other.is_intra(at / 4) ? other.intra_modes[at] : kDc;
    };
    first = mode_at(column_of(block) - 1, row_of(block));
    second = mode_at(column_of(block), row_of(block) - 1);
    if (first != second) {
      third = first != kPlanar && second != kPlanar ? kPlanar
              : first != kDc && second != kDc       ? kDc
                                                    : kVertical;
    } else if (first < kFirstAngle) {
      first = kPlanar;
      second = kDc;
      third = kVertical;
    } else {
      second = 2 + (first + 29) % 32;
      third = 2 + (first - 1) % 32;
    }
  }

  /// mpm_idx, or -1.
  FRAMEPIPE_INLINE int index_of(int mode) const {
    return mode == first ? 0 : mode == second ? 1 : mode == third ? 2 : -1;
  }

  /// rem_intra_luma_pred_mode.
  FRAMEPIPE_INLINE int remainder_of(int mode) const {
    return mode - (first < mode ? 1 : 0) - (second < mode ? 1 : 0) - (third < mode ? 1 : 0);
  }
};

/// The samples around some blocks of one size, with up to a tree's luma in all, in a team's shared
/// memory. A border is a line whose place 0 is the corner. It rises along the top, and falls down
/// the left side.
struct Borders {
  static constexpr int kLength = 16 * 33;

  std::uint16_t plain[kLength];
  std::uint16_t smoothed[kLength];
  std::uint16_t means[16];
};

class IntraPredictor {
 public:
  /// `log2` is the size in luma.
  FRAMEPIPE_INLINE IntraPredictor(const PictureSet& set, Borders& borders, bool is_luma, int log2)
      : set_(set), borders_(borders), is_luma_(is_luma), log2_(is_luma ? log2 : log2 - 1) {}

  /// Fills the borders that have a bit in `wanted`. `place_of(border)` gives the first block of its
  /// unit in the picture, and `sample_at(border, x, y)` reads its plane.
  template <typename PlaceOf, typename SampleAt>
  FRAMEPIPE_INLINE void load(const Team& team, std::uint32_t wanted, const PlaceOf& place_of,
                             const SampleAt& sample_at) const {
    const auto each = [&](const auto& body) {
      team.each((floor_log2(wanted) + 1) * length(), [&](int i) {
        const int border = i / length();
        if ((wanted >> border & 1) != 0) body(i, border, i % length() - 2 * side());
      });
    };
    each([&](int i, int border, int along) {
      const Position block = place_of(border);
      const int blocks = side() / block_side();
      // What is available is one stretch, and its ends stand in for the rest (8.4.4.2.2).
      const auto reach = [&](int across, int down, int blocks_left) {
        const bool goes_on = set_.precedes(block.x + across, block.y + down, block.x, block.y);
        return block_side() * (goes_on ? std::min(2 * blocks, blocks_left) : blocks);
      };
      const int low = block.x == 0 ? 1 : -reach(-1, blocks, 2 * set_.rows - block.y);
      const int high = block.y == 0 ? -1 : reach(blocks, -1, 2 * set_.columns - block.x);
      along = clamp(along, low, high);
      borders_.plain[i] = low > high
                              ? 1 << (set_.depth - 1)
                              : sample_at(border, block_side() * block.x + std::max(along, 0) - 1,
                                          block_side() * block.y + std::max(-along, 0) - 1);
    });
    each([&](int i, int border, int along) {
      const std::uint16_t* line = borders_.plain + i - along;
      if (is_luma_) borders_.smoothed[i] = smooth(line, along);
      if (along != 0) return;
      int sum = side();
      for (int k = 1; k <= side(); ++k) sum += line[k] + line[-k];
      borders_.means[border] = sum >> (log2_ + 1);
    });
  }

  /// Four samples of a row.
  FRAMEPIPE_INLINE Row predict(int border, int mode, int x, int y) const {
    const std::uint16_t* line =
        (is_smoothed(mode) ? borders_.smoothed : borders_.plain) + border * length() + 2 * side();
    if (mode == kPlanar) return make_wide_row([&](int i) { return planar(line, x + i, y); });
    if (mode == kDc)
      return make_wide_row([&](int i) { return flat(line, borders_.means[border], x + i, y); });
    return make_wide_row([&](int i) { return angular(line, mode, x + i, y); });
  }

 private:
  FRAMEPIPE_INLINE int side() const { return 1 << log2_; }
  FRAMEPIPE_INLINE int length() const { return 4 * side() + 1; }
  FRAMEPIPE_INLINE int block_side() const { return is_luma_ ? 8 : 4; }
  FRAMEPIPE_INLINE bool blends_edges() const { return is_luma_ && log2_ < kTreeLog2; }

  FRAMEPIPE_INLINE bool is_smoothed(int mode) const {
    const int slant = std::min(magnitude(mode - kVertical), magnitude(mode - kHorizontal));
    return is_luma_ && mode != kDc && slant > (log2_ == kBlockLog2 ? 7 : kTreeLog2 - log2_);
  }

  /// 8.4.4.2.3. The strong filter keeps steps out of a sky.
  FRAMEPIPE_INLINE int smooth(const std::uint16_t* line, int along) const {
    const int distance = magnitude(along);
    if (distance == 2 * side()) return line[along];
    const auto is_straight = [&](int middle) {
      return magnitude(line[0] + line[2 * middle] - 2 * line[middle]) < 1 << (set_.depth - 5);
    };
    if (log2_ == kTreeLog2 && is_straight(32) && is_straight(-32))
      return ((64 - distance) * line[0] + distance * line[along < 0 ? -64 : 64] + 32) >> 6;
    return (line[along - 1] + 2 * line[along] + line[along + 1] + 2) >> 2;
  }

  FRAMEPIPE_INLINE int planar(const std::uint16_t* line, int x, int y) const {
    return ((side() - 1 - x) * line[-1 - y] + (x + 1) * line[side() + 1] +
            (side() - 1 - y) * line[1 + x] + (y + 1) * line[-1 - side()] + side()) >>
           (log2_ + 1);
  }

  FRAMEPIPE_INLINE int flat(const std::uint16_t* line, int mean, int x, int y) const {
    if (!blends_edges()) return mean;
    return ((x == 0 ? line[-1 - y] : mean) + (y == 0 ? line[1 + x] : mean) + 2 * mean + 2) >> 2;
  }

  /// The modes below 18 are those above it, mirrored in the diagonal.
  FRAMEPIPE_INLINE int angular(const std::uint16_t* line, int mode, int x, int y) const {
    // intraPredAngle and invAngle, by the distance from straight (Tables 8-4 and 8-5).
    static constexpr std::int16_t kAngles[9][2] = {{0, 0},    {2, 4096}, {5, 1638},
                                                   {9, 910},  {13, 630}, {17, 482},
                                                   {21, 390}, {26, 315}, {32, 256}};
    const int sign = mode >= 18 ? 1 : -1;
    const int along = sign > 0 ? x : y;
    const int away = sign > 0 ? y : x;
    const int slant = sign > 0 ? mode - kVertical : kHorizontal - mode;
    if (slant == 0 && along == 0 && blends_edges())
      return set_.clip(line[sign] + ((line[-sign * (away + 1)] - line[0]) >> 1));
    const std::int16_t* angle = kAngles[magnitude(slant)];
    const int shift = (away + 1) * (slant < 0 ? -angle[0] : angle[0]);
    const auto at = [&](int k) -> int {
      return line[sign * (k >= 0 ? k : -((-k * angle[1] + 128) >> 8))];
    };
    const int first = along + (shift >> 5) + 1;
    const int part = shift & 31;
    return ((32 - part) * at(first) + part * at(first + (part != 0 ? 1 : 0)) + 16) >> 5;
  }

  const PictureSet& set_;
  Borders& borders_;
  bool is_luma_;
  int log2_;
};

}  // namespace framepipe::encode::h26x::hevc
