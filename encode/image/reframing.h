#pragma once

#include <optional>

#include "core/format.h"
#include "media/framing.h"

namespace framepipe::encode {

/// How an upright image lies in the picture that the camera took, which its tags have to follow.
class Reframing {
 public:
  /// `framing` is empty if the image is not one view of `source`, as a mosaic is not. If
  /// `is_panorama`, the source is a projection of a sphere, and not a flat view.
  Reframing(const FrameFormat& source, const std::optional<media::Framing>& framing,
            const FrameFormat& image, bool is_panorama = false);

  int width() const { return width_; }
  int height() const { return height_; }
  const std::optional<media::Framing>& framing() const { return framing_; }

  /// True if the source was stored turned or mirrored.
  bool is_turned() const { return source_.orientation != Orientation{}; }
  bool swaps_axes() const { return source_.orientation.swaps_axes(); }

  /// True if each pixel is where it was, but for a turn.
  bool keeps_pixels() const;

  /// True if it shows a part whose centre is not the picture's, where the lens's axis is.
  bool is_off_centre() const;

  // The image's pixels for each of the source's, along the image's axes. These need a framing.
  double scale_x() const;
  double scale_y() const;

  /// What a 35 mm focal length is multiplied by. Empty if no one number describes the image.
  std::optional<double> focal_factor() const;

  /// Why a tag that describes the lens cannot follow.
  const char* obstacle() const;

 private:
  int shown_width() const { return swaps_axes() ? source_.height : source_.width; }
  int shown_height() const { return swaps_axes() ? source_.width : source_.height; }
  double shown_sample_aspect() const;
  bool has_square_pixels() const;
  bool is_cut_from_panorama() const { return is_panorama_ && framing_ != media::Framing{}; }

  FrameFormat source_;
  std::optional<media::Framing> framing_;
  int width_;
  int height_;
  bool is_panorama_;
};

}  // namespace framepipe::encode
