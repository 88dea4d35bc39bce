#pragma once

// What the look-ahead measures, all on source frames, so that nothing here waits for the coding.
//
// A frame is halved again and again. Motion is searched from the smallest level to the half-size
// one, in blocks of 8x8 with a thread for each. At half size such a block is one cell of 16x16 in
// the frame, and each cell gets a cost with and without prediction from other frames. From those
// comes how much later frames lean on the cell, and so how finely it is worth quantizing.

#include <cstdint>

#include "encode/h26x/block.h"

namespace framepipe::encode::h26x {

inline constexpr int kCellSize = 16;
inline constexpr int kMaxLevels = 8;
/// A block may lie wholly outside a level, and rows are read a little past their end.
inline constexpr int kLevelPadding = 16;
/// The most frames that one launch takes.
inline constexpr int kMaxLaunchFrames = 16;

/// Sums over a frame's cells.
struct FrameCosts {
  /// Cells are counted by 6 log2(cost) less their quantizer's offset: roughly the quantizer, plus
  /// a constant, up to which they have something to code.
  static constexpr int kClasses = 128;

  std::uint32_t intra;
  std::uint32_t inter;
  std::uint32_t qp_offsets;  ///< a signed sum, times kOne
  std::uint32_t classes[kClasses];
};

/// What the look-ahead knows of a cell.
struct Cell {
  std::uint16_t intra_cost;
  std::uint16_t inter_cost;     ///< never above `intra_cost`
  std::int16_t texture_offset;  ///< of the quantizer, times kOne
  std::uint8_t lists;           ///< a bit for each reference that `inter_cost` used
};

/// Where everything is in a frame's memory. Level 0 is at half size.
struct FrameLayout {
  struct Level {
    int width;  ///< in blocks
    int height;
    int pitch;
    std::size_t origin;
    std::size_t vectors[2];
  };

  int columns;  ///< of cells
  int rows;
  int fine_bits;  ///< of each sample, past its first 8
  int level_count;
  Level levels[kMaxLevels];
  int pitches[3];
  std::size_t planes[3];
  std::size_t fine_planes[3];
  std::size_t cells;
  std::size_t inherited;
  std::size_t qp_offsets;
  std::size_t costs;
  std::size_t bytes;

  int cell_count() const { return columns * rows; }
};

struct FrameView {
  const FrameLayout& layout;
  std::byte* memory;

  template <typename T>
  FRAMEPIPE_HD T* array(std::size_t offset) const {
    return reinterpret_cast<T*>(memory + offset);
  }

  /// The first 8 bits of each sample, which are all that searches and estimates look at. The
  /// source's edges are repeated out to whole cells.
  FRAMEPIPE_HD Samples plane(int i) const {
    return {array<std::uint8_t>(layout.planes[i]), layout.pitches[i]};
  }
  FRAMEPIPE_HD Samples fine_plane(int i) const {
    return {array<std::uint8_t>(layout.fine_planes[i]), layout.pitches[i]};
  }
  FRAMEPIPE_HD Samples level(int i) const {
    return {array<std::uint8_t>(layout.levels[i].origin), layout.levels[i].pitch};
  }
  /// Toward the earlier reference, or list 0, and the later one, in the level's own units.
  FRAMEPIPE_HD Vector* vectors(int level, int list) const {
    return array<Vector>(layout.levels[level].vectors[list]);
  }
  FRAMEPIPE_HD Cell* cells() const { return array<Cell>(layout.cells); }
  /// How many cells of other frames each cell is worth, times kOne.
  FRAMEPIPE_HD std::uint32_t* inherited() const { return array<std::uint32_t>(layout.inherited); }
  FRAMEPIPE_HD std::int16_t* qp_offsets() const { return array<std::int16_t>(layout.qp_offsets); }
  FRAMEPIPE_HD FrameCosts* costs() const { return array<FrameCosts>(layout.costs); }
};

/// The frames of one launch, each with the frames that it is predicted from, or null.
struct FrameSet {
  struct Entry {
    std::byte* frame;
    std::byte* references[2];
  };

  FrameLayout layout;
  Entry entries[kMaxLaunchFrames];
  int count;

  FRAMEPIPE_HD FrameView frame(int i) const { return {layout, entries[i].frame}; }
  FRAMEPIPE_HD bool has_reference(int i, int list) const {
    return entries[i].references[list] != nullptr;
  }
  FRAMEPIPE_HD FrameView reference(int i, int list) const {
    return {layout, entries[i].references[list]};
  }
};

/// The grid is the luma's rows of 8 samples, and its depth the planes.
struct CopyIn {
  Plane from[3];
  Picture420 to;
  Picture420 fine;
  int columns;
  int rows;
  int fine_bits;

  FRAMEPIPE_HD void operator()(int column, int y, int plane) const {
    if (plane > 0 && (column >= columns || y >= 8 * rows)) return;
    if (fine_bits > 0) return split(column, y, plane);
    const Plane& source = from[plane];
    const std::uint8_t* row = source.row<std::uint8_t>(0, std::min(y, source.height - 1));
    const int x = 8 * column;
    store_aligned(to.planes[plane].at(x, y),
                  x + 8 <= source.width ? load_aligned<Row>(row + x) : make_row([&](int i) {
                    return row[std::min(x + i, source.width - 1)];
                  }));
  }

  FRAMEPIPE_INLINE void split(int column, int y, int plane) const {
    const Plane& source = from[plane];
    const std::uint16_t* row = source.row<std::uint16_t>(0, std::min(y, source.height - 1));
    const int x = 8 * column;
    int samples[8];
    if (x + 8 <= source.width) {
      const Row halves[2] = {load_aligned<Row>(row + x), load_aligned<Row>(row + x + 4)};
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 8; ++i) samples[i] = wide_sample_of(halves[i / 4], i % 4);
    } else {
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 8; ++i) samples[i] = row[std::min(x + i, source.width - 1)];
    }
    store_aligned(to.planes[plane].at(x, y),
                  make_row([&](int i) { return std::min(samples[i] >> fine_bits, 255); }));
    store_aligned(fine.planes[plane].at(x, y),
                  make_row([&](int i) { return samples[i] & ((1 << fine_bits) - 1); }));
  }
};

/// Makes a level and its padding. The grid is its rows of 8 samples.
struct Halve : FrameSet {
  int level;

  FRAMEPIPE_HD void operator()(int column, int row, int index) const {
    const Samples from = level == 0 ? frame(index).plane(0) : frame(index).level(level - 1);
    const int width = level == 0 ? 8 * layout.columns : 4 * layout.levels[level - 1].width;
    const int height = level == 0 ? 8 * layout.rows : 4 * layout.levels[level - 1].height;
    const int x = 8 * column - kLevelPadding;
    const int y = row - kLevelPadding;
    const std::uint8_t* upper = from.at(0, 2 * clamp(y, 0, height - 1));
    const std::uint8_t* lower = upper + from.pitch;
    Row result = 0;
    if (x >= 0 && x + 8 <= width) {
      FRAMEPIPE_UNROLL
      for (int half = 0; half < 2; ++half) {
        const Row a = load_aligned<Row>(upper + 2 * x + 8 * half);
        const Row b = load_aligned<Row>(lower + 2 * x + 8 * half);
        const Row sums = (a & kEvenBytes) + (a >> 8 & kEvenBytes) + (b & kEvenBytes) +
                         (b >> 8 & kEvenBytes) + 2 * kEachPair;
        FRAMEPIPE_UNROLL
        for (int i = 0; i < 4; ++i) result |= (sums >> (16 * i + 2) & 255) << (32 * half + 8 * i);
      }
    } else {
      result = make_row([&](int i) {
        const int at = 2 * clamp(x + i, 0, width - 1);
        return (upper[at] + upper[at + 1] + lower[at] + lower[at + 1] + 2) >> 2;
      });
    }
    store_aligned(frame(index).level(level).at(x, y), result);
  }
};

/// A few predictions of a block from the samples above it and to its left, which stand for a
/// standard's many.
struct RoughIntra {
  static constexpr int kModes = 4;

  Block down;
  Block across;

  FRAMEPIPE_INLINE RoughIntra(Samples plane, int x, int y)
      : down(make_block([&](int) { return load_aligned<Row>(plane.at(x, y - 1)); })),
        across(make_block([&](int i) { return *plane.at(x - 1, y + i) * kEachByte; })) {}

  FRAMEPIPE_INLINE Block predict(int mode) const {
    const Block both = average(down, across);
    return mode == 0 ? down : mode == 1 ? across : mode == 2 ? both : flat_block(sum_of(both) / 64);
  }
};

/// Gives each cell its cost with no other frame, and the offset that its texture calls for. Errors
/// show in a smooth sky and hide in grass, so the busier cell gets the coarser quantizer.
struct MeasureTexture : FrameSet {
  static constexpr int kStepsPerDoubling = 180;  ///< of the energy; times kOne
  static constexpr int kUsualLogEnergy = 3693;
  /// Cells that are flatter than about this gain nothing from a still finer quantizer.
  static constexpr int kLeastEnergy = 800;
  /// With this, a flat cell that does not change still counts as well predicted.
  static constexpr int kLeastIntraCost = 40;

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const FrameView view = frame(index);
    Cell& cell = view.cells()[y * layout.columns + x];
    cell.intra_cost = cell.inter_cost = intra_cost(view.level(0), 8 * x, 8 * y);
    cell.lists = 0;
    const int energy = energy_of(view.plane(0), 2 * x, 2 * y, 2) +
                       energy_of(view.plane(1), x, y, 1) + energy_of(view.plane(2), x, y, 1);
    cell.texture_offset =
        (fixed_log2(energy + kLeastEnergy) - kUsualLogEnergy) * kStepsPerDoubling / kOne;
  }

  /// The squared differences from their mean of the samples in `side` by `side` blocks.
  FRAMEPIPE_INLINE static int energy_of(Samples plane, int column, int row, int side) {
    std::int64_t sum = 0;
    int squares = 0;
    for (int i = 0; i < side * side; ++i) {
      const Block block = load_aligned_block(plane, 8 * (column + i % 2), 8 * (row + i / 2));
      sum += sum_of(block);
      squares += ssd(block, Block{});
    }
    return squares - static_cast<int>(sum * sum / (64 * side * side));
  }

  FRAMEPIPE_INLINE static int intra_cost(Samples level, int x, int y) {
    const Block block = load_aligned_block(level, x, y);
    const RoughIntra rough(level, x, y);
    int cost = INT32_MAX;
    FRAMEPIPE_NO_UNROLL
    for (int mode = 0; mode < RoughIntra::kModes; ++mode)
      cost = std::min(cost, satd(block, rough.predict(mode)));
    return cost + kLeastIntraCost;
  }
};

/// The block of a level that `vector` points to from the block at `column` and `row`.
FRAMEPIPE_INLINE Block displaced_block(const FrameView& frame, int level, int column, int row,
                                       Vector vector) {
  const FrameLayout::Level& shape = frame.layout.levels[level];
  const Samples plane = frame.level(level);
  const int x = clamp(8 * column + (vector.x >> 2), -8, 8 * shape.width);
  const int y = clamp(8 * row + (vector.y >> 2), -8, 8 * shape.height);
  if (((vector.x | vector.y) & 3) == 0) return load_block(plane, x, y);
  return make_block([&](int i) {
    return bilinear_row(plane.from(x, y), i, 2 * (vector.x & 3), 2 * (vector.y & 3));
  });
}

/// One level's vectors, from those of the next smaller. The grid's depth is two lists for each
/// frame.
struct SearchLevel : FrameSet {
  static constexpr int kTopRange = 12;
  static constexpr int kBitPrice = 2;

  int level;

  FRAMEPIPE_HD void operator()(int column, int row, int depth) const {
    const int index = depth / 2;
    const int list = depth % 2;
    if (!has_reference(index, list)) return;
    const Block block = load_aligned_block(frame(index).level(level), 8 * column, 8 * row);
    const bool is_top = level == layout.level_count - 1;
    // Where the picture is flat, a vector stays near its neighbours'.
    const Vector expected =
        is_top ? Vector{}
               : median(parent(index, list, column, row, 0), parent(index, list, column, row, 1),
                        parent(index, list, column, row, 2));
    auto search = make_search([&](Vector vector) {
      return sad(block, displaced_block(reference(index, list), level, column, row, vector)) +
             kBitPrice * vector_bits(vector - expected);
    });
    constexpr int kSide = 2 * kTopRange + 1;
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < (is_top ? kSide * kSide : 10); ++i) {
      search.consider(is_top ? make_vector(4 * (i % kSide - kTopRange), 4 * (i / kSide - kTopRange))
                      : i < 9 ? parent(index, list, column, row, i)
                              : Vector{});
    }
    // The half-size level goes on to half samples, which are whole ones in the frame.
    FRAMEPIPE_NO_UNROLL
    for (int step = 4; step >= (level == 0 ? 2 : 4); step /= 2)
      search.descend(step, step == 4 ? 4 : 1);
    frame(index).vectors(level, list)[row * layout.levels[level].width + column] = search.best;
  }

  /// The vector of one of the 3x3 blocks around this one in the smaller level, nearest first.
  FRAMEPIPE_INLINE Vector parent(int index, int list, int column, int row, int which) const {
    static constexpr std::int8_t kToward[9][2] = {{0, 0},  {1, 0},  {0, 1},  {1, 1},  {-1, 0},
                                                  {0, -1}, {1, -1}, {-1, 1}, {-1, -1}};
    const FrameLayout::Level& shape = layout.levels[level + 1];
    const int x =
        clamp(column / 2 + kToward[which][0] * (2 * (column % 2) - 1), 0, shape.width - 1);
    const int y = clamp(row / 2 + kToward[which][1] * (2 * (row % 2) - 1), 0, shape.height - 1);
    const Vector vector = frame(index).vectors(level + 1, list)[y * shape.width + x];
    return make_vector(2 * vector.x, 2 * vector.y);
  }
};

struct ClearCosts : FrameSet {
  FRAMEPIPE_HD void operator()(int, int, int index) const { *frame(index).costs() = {}; }
};

/// Gives each cell its cost from the earlier reference, the later or both, and sums the costs.
struct MeasurePrediction : FrameSet {
  /// A frame's sum must fit in 32 bits.
  static constexpr int kSumShift = 2;

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const FrameView view = frame(index);
    const int at = y * layout.columns + x;
    Cell cell = view.cells()[at];
    cell.inter_cost = cell.intra_cost;
    cell.lists = 0;
    const Block block = load_aligned_block(view.level(0), 8 * x, 8 * y);
    const auto predict = [&](int list) {
      if (!has_reference(index, list)) return Block{};
      return displaced_block(reference(index, list), 0, x, y, view.vectors(0, list)[at]);
    };
    const Block earlier = predict(0);
    const Block later = predict(1);
    const int choices = !has_reference(index, 0) ? 0 : has_reference(index, 1) ? 3 : 1;
    FRAMEPIPE_NO_UNROLL
    for (int lists = choices; lists > 0; --lists) {
      const int cost = satd(block, lists == 1   ? earlier
                                   : lists == 2 ? later
                                                : average(earlier, later));
      if (cost < cell.inter_cost) {
        cell.inter_cost = cost;
        cell.lists = lists;
      }
    }
    view.cells()[at] = cell;
    atomic_add(view.costs()->intra, cell.intra_cost >> kSumShift);
    atomic_add(view.costs()->inter, cell.inter_cost >> kSumShift);
  }
};

struct ClearWorth : FrameSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    frame(index).inherited()[y * layout.columns + x] = 0;
  }
};

/// Hands each cell's worth to the cells that it is predicted from, by the share of its cost that
/// they save it. A frame must have all its own worth first.
struct Propagate : FrameSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const FrameView view = frame(index);
    const int at = y * layout.columns + x;
    const Cell cell = view.cells()[at];
    if (cell.lists == 0) return;
    const int share = kOne - kOne * cell.inter_cost / cell.intra_cost;
    const std::uint32_t amount =
        (kOne + view.inherited()[at]) * share / (cell.lists == 3 ? 2 * kOne : kOne);
    for (int list = 0; list < 2; ++list) {
      if ((cell.lists >> list & 1) == 0) continue;
      // A cell is 32 quarter samples wide at half size.
      const Vector vector = view.vectors(0, list)[at];
      for (int corner = 0; corner < 4; ++corner) {
        const int column = x + (vector.x >> 5) + corner % 2;
        const int row = y + (vector.y >> 5) + corner / 2;
        const int overlap = (corner % 2 != 0 ? vector.x & 31 : 32 - (vector.x & 31)) *
                            (corner / 2 != 0 ? vector.y & 31 : 32 - (vector.y & 31));
        if (overlap == 0 || column < 0 || column >= layout.columns || row < 0 || row >= layout.rows)
          continue;
        atomic_add(reference(index, list).inherited()[row * layout.columns + column],
                   (amount * overlap + 512) >> 10);
      }
    }
  }
};

struct SetQpOffsets : FrameSet {
  static constexpr int kStepsPerDoubling = 540;  ///< of a cell's worth; times kOne

  int intra_frames;  ///< a bit for each entry that is coded without its references

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const FrameView view = frame(index);
    const int at = y * layout.columns + x;
    const Cell cell = view.cells()[at];
    const int doublings = fixed_log2(kOne + view.inherited()[at]) - fixed_log2(kOne);
    const int offset = cell.texture_offset - doublings * kStepsPerDoubling / kOne;
    view.qp_offsets()[at] = offset;
    const int cost = (intra_frames >> index & 1) != 0 ? cell.intra_cost : cell.inter_cost;
    const int cost_class = (6 * fixed_log2(cost + 1) - offset) / kOne;
    atomic_add(view.costs()->qp_offsets, offset);
    atomic_add(view.costs()->classes[clamp(cost_class, 0, FrameCosts::kClasses - 1)], 1);
  }
};

}  // namespace framepipe::encode::h26x
