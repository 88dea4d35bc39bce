#pragma once

// The decoders among which `open_photo` chooses. Each throws an Error if the file has no picture
// that it can read.

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "decode/photo/jpeg_file.h"
#include "decode/photo/photo.h"

namespace framepipe::decode {

/// Fills in the format, and leaves the metadata to `JpegFile::describe`.
std::unique_ptr<PhotoDecoder> open_with_libjpeg(const JpegFile& file);

bool is_tiff(std::string_view file);

/// With libtiff, unless the file is a camera's raw picture.
std::unique_ptr<PhotoDecoder> open_tiff(const AVPacket& file);

/// Empty for a camera's raw picture.
std::optional<FrameFormat> glance_at_tiff(const std::filesystem::path& path);

/// Decodes the file at once, since FFmpeg tells all about a picture only then.
std::unique_ptr<PhotoDecoder> open_with_ffmpeg(const AVPacket& file, AVCodecID codec);

/// `start` may be the first part of a file.
FrameFormat glance_with_ffmpeg(const AVPacket& start, AVCodecID codec);

}  // namespace framepipe::decode
