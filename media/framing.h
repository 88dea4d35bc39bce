#pragma once

namespace framepipe::media {

/// The part of a picture that another one shows, in shares of the first one's sides as it is shown.
struct Framing {
  double left = 0;
  double top = 0;
  double width = 1;
  double height = 1;
  bool is_steered = false;  ///< the part moves about this place from frame to frame

  /// What remains of the first picture once `inner` is cut from the second.
  Framing narrowed(const Framing& inner) const {
    return {left + inner.left * width, top + inner.top * height, width * inner.width,
            height * inner.height, is_steered || inner.is_steered};
  }

  bool operator==(const Framing&) const = default;
};

}  // namespace framepipe::media
