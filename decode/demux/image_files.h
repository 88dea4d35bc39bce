#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "media/ffmpeg.h"
#include "media/recording.h"

namespace framepipe::decode {

/// The files that `frame_%04d.png` or `%d.jpg` stands for, by rising number. Empty if there are
/// none, or if the name is no such pattern. Warns of gaps in the numbers.
std::vector<std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

/// The whole file as one key frame. Throws if it cannot be read.
av::Packet read_image(const std::filesystem::path& path);

/// The EXIF block of a JPEG or PNG file, from its TIFF header on; empty if it has none.
std::vector<std::uint8_t> find_exif(std::span<const std::uint8_t> file);

/// From the tags of a TIFF file, or the EXIF of a JPEG or PNG.
Orientation find_orientation(std::span<const std::uint8_t> file);

/// What an image file holds beside its first picture and the EXIF that `find_exif` gives.
std::vector<UnreadPart> find_unread_parts(const AVPacket& file, AVCodecID codec);

/// True for a JPEG file with no end marker, which FFmpeg decodes without complaint.
bool is_cut_jpeg(std::span<const std::uint8_t> file);

inline std::span<const std::uint8_t> bytes_of(const AVPacket& packet) {
  return {packet.data, static_cast<std::size_t>(packet.size)};
}

}  // namespace framepipe::decode
