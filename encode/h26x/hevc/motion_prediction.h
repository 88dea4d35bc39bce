#pragma once

// What a unit's motion is predicted as, from its neighbours' and a reference's (8.5.3.2).
//
// Each list has one picture, and the two are never the same, which leaves little of the rules.

#include "encode/h26x/hevc/coding_tree.h"

namespace framepipe::encode::h26x::hevc {

/// A vector that spans `from` pictures, made to span `to`.
FRAMEPIPE_INLINE Vector scaled(Vector vector, int from, int to) {
  if (from == to) return vector;
  const int factor = clamp((to * ((16384 + magnitude(from) / 2) / from) + 32) >> 6, -4096, 4095);
  const auto scale = [&](int part) {
    const int size = (magnitude(factor * part) + 127) >> 8;
    return factor * part < 0 ? -size : size;
  };
  return make_vector(scale(vector.x), scale(vector.y));
}

/// The temporal candidate of the unit that starts at a cell, and is `side` cells wide (8.5.3.2.8).
FRAMEPIPE_INLINE Motion temporal_motion(const PictureSet& set, const PictureView& picture, int x,
                                        int y, int side) {
  const Reconstruction& reference = picture.references[picture.colocated];
  Motion found = Motion::marked(Motion::kUnused);
  if ((y + side) / 2 == y / 2 && x + side < set.columns && y + side < set.rows)
    found = reference.motion[set.address(x + side, y + side)];
  if (found.is_intra()) found = reference.motion[set.address(x + side / 2, y + side / 2)];
  if (found.is_intra()) return found;
  // Of two vectors, it is the one that passes through this picture.
  const int list = found.lists() == 3 ? 1 - picture.colocated : found.lists() - 1;
  const auto toward = [&](int own) {
    return own < picture.list_count()
               ? scaled(found.in(list), reference.distances[list], picture.output.distances[own])
               : Vector{Motion::kUnused, 0};
  };
  return {{toward(0), toward(1)}};
}

/// The candidates for a unit's motion.
struct MotionPredictor {
  Motion merges[kMergeCandidates];
  Vector predictors[2][2];  ///< for each list

  /// Sets one list's predictors, and with list 0 the merges, so two threads can share the work.
  /// `motion_at(across, down)` gives a cell's motion by its place from the unit's first cell. It is
  /// intra if the cell is not available.
  template <typename MotionAt>
  FRAMEPIPE_INLINE void derive(const PictureView& picture, int list, int side, Motion temporal,
                               const MotionAt& motion_at) {
    const Neighbours near{motion_at(-1, side), motion_at(-1, side - 1), motion_at(side, -1),
                          motion_at(side - 1, -1), motion_at(-1, -1)};
    derive_predictors(picture, near, temporal, list);
    if (list == 0) derive_merges(picture, near, temporal);
  }

  /// The cheapest way to code `motion`.
  FRAMEPIPE_INLINE CodedMotion code(Motion motion) const {
    CodedMotion coded{.merge_index = CodedMotion::kNoMerge};
    FRAMEPIPE_UNROLL
    for (int i = kMergeCandidates - 1; i >= 0; --i) {
      if (merges[i] == motion) coded.merge_index = i;
    }
    FRAMEPIPE_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list)) continue;
      const Vector first = motion.vectors[list] - predictors[list][0];
      const Vector second = motion.vectors[list] - predictors[list][1];
      const bool takes_second = vector_bits(second) < vector_bits(first);
      coded.mvd[list] = takes_second ? second : first;
      coded.predictors |= (takes_second ? 1 : 0) << list;
    }
    return coded;
  }

 private:
  struct Neighbours {
    Motion a0;
    Motion a1;
    Motion b0;
    Motion b1;
    Motion b2;
  };

  /// 8.5.3.2.2 to 8.5.3.2.5.
  FRAMEPIPE_INLINE void derive_merges(const PictureView& picture, const Neighbours& near,
                                      Motion temporal) {
    int count = 0;
    const auto add = [&](Motion motion) {
      if (!motion.is_intra() && count < kMergeCandidates) merges[count++] = motion;
    };
    add(near.a1);
    if (near.b1 != near.a1) add(near.b1);
    if (near.b0 != near.b1) add(near.b0);
    if (near.a0 != near.a1) add(near.a0);
    if (count < 4 && near.b2 != near.a1 && near.b2 != near.b1) add(near.b2);
    add(temporal);
    const bool is_b = picture.type == PictureType::kB;
    const int pairs = is_b ? count * (count - 1) : 0;
    for (int i = 0; i < pairs && count < kMergeCandidates; ++i) {
      // Table 8-7.
      const Motion earlier = merges[0x323130212010 >> (4 * i) & 3];
      const Motion later = merges[0x231303120201 >> (4 * i) & 3];
      if (earlier.uses(0) && later.uses(1)) add({{earlier.vectors[0], later.vectors[1]}});
    }
    while (count < kMergeCandidates) add(Motion{}.only(is_b ? 3 : 1));
  }

  /// 8.5.3.2.6 and 8.5.3.2.7.
  FRAMEPIPE_INLINE void derive_predictors(const PictureView& picture, const Neighbours& near,
                                          Motion temporal, int list) {
    const auto first_of = [](Motion p, Motion q, Motion r, int lists) {
      return (p.lists() & lists) != 0 ? p : (q.lists() & lists) != 0 ? q : r;
    };
    const auto converted = [&](Motion motion) {
      if (motion.is_intra() || motion.uses(list)) return motion;
      const int* distances = picture.output.distances;
      return motion.with(list, scaled(motion.in(1 - list), distances[1 - list], distances[list]));
    };
    Motion a = first_of(near.a0, near.a1, first_of(near.a0, near.a1, near.a1, 3), 1 << list);
    Motion b = first_of(near.b0, near.b1, near.b2, 1 << list);
    if (a.is_intra()) {
      a = b;
      b = converted(first_of(near.b0, near.b1, near.b2, 3));
    } else {
      a = converted(a);
    }
    int count = 0;
    predictors[list][0] = predictors[list][1] = {};
    const auto add = [&](Motion motion) {
      if (motion.uses(list) && count < 2) predictors[list][count++] = motion.in(list);
    };
    add(a);
    if (b.in(list) != a.in(list)) add(b);
    add(temporal);
  }
};

/// Finds how to code each unit's motion, once all of it is final. The grid is the cells.
struct CodeMotion : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    CodingTree& tree = picture.trees[tree_address(x / 2, y / 2)];
    const int cell = x % 2 + y % 2 * 2;
    if (tree.is_intra(cell)) return;
    const int side = tree.unit_log2[cell] == kTreeLog2 ? 2 : 1;
    const int left = x & -side;
    const int top = y & -side;
    MotionPredictor predictor{};
    const Motion temporal = temporal_motion(*this, picture, left, top, side);
    const auto motion_at = [&](int across, int down) {
      return precedes(2 * (left + across), 2 * (top + down), 2 * left, 2 * top)
                 ? picture.output.motion[address(left + across, top + down)]
                 : Motion::marked(Motion::kUnused);
    };
    for (int list = 0; list < picture.list_count(); ++list)
      predictor.derive(picture, list, side, temporal, motion_at);
    tree.motion[cell] = predictor.code(picture.output.motion[address(x, y)]);
  }
};

}  // namespace framepipe::encode::h26x::hevc
