#include "encode/image/reframing.h"

#include <algorithm>
#include <cmath>

namespace framepipe::encode {

Reframing::Reframing(const FrameFormat& source, const std::optional<media::Framing>& framing,
                     const FrameFormat& image, bool is_panorama)
    : source_(source),
      framing_(framing),
      width_(image.width),
      height_(image.height),
      is_panorama_(is_panorama) {}

bool Reframing::keeps_pixels() const {
  return framing_ == media::Framing{} && width_ == shown_width() && height_ == shown_height();
}

bool Reframing::is_off_centre() const {
  constexpr double kTolerance = 0.01;  // a lens is mounted no better than this
  return framing_ && (std::abs(framing_->left + framing_->width / 2 - 0.5) > kTolerance ||
                      std::abs(framing_->top + framing_->height / 2 - 0.5) > kTolerance);
}

double Reframing::scale_x() const { return width_ / (framing_->width * shown_width()); }

double Reframing::scale_y() const { return height_ / (framing_->height * shown_height()); }

double Reframing::shown_sample_aspect() const {
  if (source_.sample_aspect.num <= 0) return 1;
  return swaps_axes() ? 1 / source_.sample_aspect.value() : source_.sample_aspect.value();
}

bool Reframing::has_square_pixels() const {
  // A side that is scaled in proportion is then rounded, by up to a pixel.
  const double tolerance = 0.002 + 1.0 / std::min(width_, height_);
  return std::abs(scale_y() / scale_x() * shown_sample_aspect() - 1) <= tolerance;
}

// CIPA defines the equivalent focal length by the diagonal.
std::optional<double> Reframing::focal_factor() const {
  if (!framing_ || !has_square_pixels() || is_cut_from_panorama()) return std::nullopt;
  const double width = shown_width() * shown_sample_aspect();
  return std::hypot(width, shown_height()) /
         std::hypot(width * framing_->width, shown_height() * framing_->height);
}

const char* Reframing::obstacle() const {
  if (!framing_) return "the image is no longer one view through the lens";
  if (is_cut_from_panorama()) return "it does not describe a 360 picture";
  if (!has_square_pixels()) return "the image is stretched, or its pixels are not square";
  return "it does not hold once the picture is cropped, scaled or turned";
}

}  // namespace framepipe::encode
