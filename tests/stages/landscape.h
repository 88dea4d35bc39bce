#pragma once

#include <functional>

#include "tests/reference/color.h"
#include "tests/stages/clip.h"

/// Coloured scenes whose truth is known, for the stages that judge a picture.
namespace framepipe::test {

using reference::Color;

/// R, G and B signals for each pixel.
using View = std::function<Color(int x, int y)>;

/// Clear ground in daylight, from above: grass and pale rock, with deep shadows all over.
View clear_ground(int seed);

/// `view` with each of R, G and B's signals multiplied.
View scaled_view(const View& view, Color gains);

/// `view` behind a veil, whose share is from 0 to 1.
View veiled(const View& view, Color airlight, const std::function<double(int x, int y)>& share);

/// `view`, which is SDR BT.709, as about the same light in BT.2020 with HLG or PQ.
View in_hdr(const View& view, int transfer);

Picture photograph(const View& view, const FrameFormat& format);
Clip clip_of(const View& view, const FrameFormat& format);

/// The R, G and B planes of a clip's last frame.
Picture last_rgb(const Clip& clip);

/// Between the last frames' R, G and B.
double rgb_psnr(const Clip& a, const Clip& b);

double mean_of(const Image& image);

}  // namespace framepipe::test
