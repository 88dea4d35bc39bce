#pragma once

#include <cstdint>

#include "encode/h26x/launch.h"

namespace framepipe::encode::h26x {

/// Takes a team along a run of a wavefront, through the blocks that have intra prediction. The
/// inter blocks are already reconstructed, so a block waits only for neighbours that are intra too.
struct IntraRun {
  static constexpr int kStretch = 32;

  struct Place {
    int columns;  ///< of the picture, in blocks
    int start;
    int length;
    int y;
  };

  bool is_coded[kStretch];
  std::uint8_t awaited[kStretch];  ///< a bit for each neighbour that another team must finish

  /// `intra_quarters` takes a block's address, and gives a bit for each quarter of it that is
  /// intra. `code` takes its column. `done` has a flag for each block.
  template <typename IntraQuarters, typename Code>
  FRAMEPIPE_INLINE void walk(const Team& team, Place place, std::uint32_t* done,
                             const IntraQuarters& intra_quarters, const Code& code) {
    // The neighbours are the three above, and then the one to the left; -1 is outside.
    const auto neighbour = [&](int x, int which) {
      const int column = x - 1 + which % 3;
      const int row = place.y - 1 + which / 3;
      return column >= 0 && column < place.columns && row >= 0 ? row * place.columns + column : -1;
    };
    const int end = std::min(place.start + place.length, place.columns);
    for (int first = place.start; first < end; first += kStretch) {
      const int width = std::min(int{kStretch}, end - first);
      team.each(width, [&](int i) {
        const int own = intra_quarters(place.y * place.columns + first + i);
        is_coded[i] = own != 0;
        awaited[i] = 0;
        for (int n = 0; is_coded[i] && n < (first + i == place.start ? 4 : 3); ++n) {
          const int at = neighbour(first + i, n);
          // For each neighbour, a digit has the quarters that read it, and those of it that they
          // read.
          const bool reads = (own & 0x5231 >> (4 * n)) != 0 && at >= 0 &&
                             (intra_quarters(at) & 0xacc8 >> (4 * n)) != 0;
          awaited[i] |= (reads ? 1 : 0) << n;
        }
      });
      for (int x = first; x < first + width; ++x) {
        if (!is_coded[x - first]) continue;
        team.each(4, [&](int n) {
          if ((awaited[x - first] >> n & 1) != 0) await_done(done[neighbour(x, n)]);
        });
        code(x);
        team.each(1, [&](int) { report_done(done[place.y * place.columns + x]); });
      }
    }
  }
};

}  // namespace framepipe::encode::h26x
