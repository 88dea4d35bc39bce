#pragma once

// The addresses that can be outputs. `find_container` gives the container that each carries.

#include <array>
#include <filesystem>
#include <string_view>

namespace framepipe::encode {

inline constexpr auto kOutputSchemes =
    std::to_array<std::string_view>({"udp", "tcp", "rtp", "srt", "rtmp", "rtmps", "rtsp", "rtsps"});

/// True for an address with one of those schemes.
bool is_output_address(const std::filesystem::path& path);

/// Throws a UsageError if no attempt to send to `address` could succeed: it lacks a host or a port,
/// or this FFmpeg lacks its protocol.
void check_output_address(std::string_view address);

}  // namespace framepipe::encode
