#pragma once

#include "core/format.h"
#include "tests/reference/color.h"

// Colours are R, G and B signals, and are not saturated.
namespace framepipe::reference {

/// Between a signal of 0 to 1 and light in which reference white is 1, for an H.273 transfer.
double to_light(int transfer, double signal);
double to_signal(int transfer, double light);

/// In linear light.
Color bt709_from_bt2020(const Color& light);
Color bt2020_from_bt709(const Color& light);

/// From BT.2020 in HLG or PQ to BT.709.
Color tonemapped(Color rgb, int transfer, double white_nits);

struct Adjustment {
  double exposure = 1;     ///< a gain in light
  Color balance{1, 1, 1};  ///< likewise
  double contrast = 1;
  double saturation = 1;
};

Color adjusted(Color rgb, const FrameFormat& format, const Adjustment& adjustment);

}  // namespace framepipe::reference
