#pragma once

#include "core/stream.h"
#include "tests/reference/image.h"

// Images to and from the frames of a plane.
namespace framepipe::reference {

/// `plane` is in host memory.
Image read_frame(const Plane& plane, int frame);
void write_frame(const Image& image, const Plane& plane, int frame);

/// `plane` is in either memory space. Each waits for `stream`.
Image download_frame(Stream& stream, const Plane& plane, int frame);
void upload_frame(Stream& stream, const Image& image, const Plane& plane, int frame);

}  // namespace framepipe::reference
