#pragma once

// What an image file holds that FFmpeg does not report.

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "media/ffmpeg.h"
#include "media/recording.h"

namespace framepipe::decode {

/// The whole file as one key frame. Throws if it cannot be read.
av::Packet read_image(const std::filesystem::path& path);

/// Empty unless the file is a JPEG or a PNG.
media::PhotoMetadata find_metadata(std::span<const std::uint8_t> file);

/// From the tags of a TIFF file, or the EXIF of a JPEG or PNG.
Orientation find_orientation(std::span<const std::uint8_t> file);

/// What an image file holds beside its first picture and what `find_metadata` gives.
std::vector<media::UnreadPart> find_unread_parts(const AVPacket& file, AVCodecID codec);

/// True for a JPEG file with no end marker, which FFmpeg decodes without complaint.
bool is_cut_jpeg(std::span<const std::uint8_t> file);

bool is_animated_webp(std::span<const std::uint8_t> file);

}  // namespace framepipe::decode
