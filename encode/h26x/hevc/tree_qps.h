#pragma once

// Each tree's quantizer: the one that it is coded with, and the one that a decoder predicts.

#include "encode/h26x/hevc/coding_tree.h"

namespace framepipe::encode::h26x::hevc {

/// Gives each tree its quantizer and no levels, and marks a key frame as intra.
struct StartTrees : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    const bool is_key = picture.type == PictureType::kI;
    int offsets = 0;
    int cells = 0;
    int texture = INT16_MIN;
    for (int cell = 0; cell < 4; ++cell) {
      if ((cells_of(x, y) >> cell & 1) == 0) continue;
      const int at = cell_address(x, y, cell);
      offsets += picture.qp_offsets[at];
      ++cells;
      texture = std::max<int>(texture, picture.cells[at].texture_offset);
      if (is_key) picture.output.motion[at] = Motion::marked(Motion::kUnused);
    }
    const int qp = (picture.qp + offsets / cells + kOne / 2) / kOne;
    picture.trees[tree_address(x, y)] = {
        .unit_log2 = {kCellLog2, kCellLog2, kCellLog2, kCellLog2},
        .intra_cells = static_cast<std::uint8_t>(is_key ? cells_of(x, y) : 0),
        .qp = static_cast<std::uint8_t>(clamp(std::max(qp, least_qp(texture)), 0, kMaxQp))};
  }

  /// A tree may take only 5/3 of its raw bits (A.3.2). It stays within that if the step is at least
  /// a 32nd of the samples' deviation, which at 128 is a quantizer of 16.
  FRAMEPIPE_INLINE static int least_qp(int texture_offset) {
    constexpr int kLogEnergyAt128 = 22 * kOne + kOne / 2;
    const int log_energy =
        texture_offset * kOne / MeasureTexture::kStepsPerDoubling + MeasureTexture::kUsualLogEnergy;
    return 16 + 3 * (log_energy - kLogEnergyAt128) / kOne;
  }
};

/// qPY_PRED (8.6.1), which is the last quantizer that was coded in the row.
struct PredictQps : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    CodingTree* row = picture.trees + tree_address(0, y);
    int last = x - 1;
    while (last >= 0 && !row[last].has_residual(0, kTreeLog2)) --last;
    CodingTree& tree = row[x];
    tree.predicted_qp = last < 0 ? picture.slice_qp : row[last].qp;
    int block = 0;
    while (block < 16 && !tree.has_residual(block, tree.unit_log2[block / 4])) ++block;
    tree.first_coded = block;
  }
};

}  // namespace framepipe::encode::h26x::hevc
