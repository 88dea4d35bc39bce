#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The units of H.264 and HEVC packets, and the supplemental enhancement information in them.
namespace framepipe::media {

inline constexpr std::string_view kStartCode{"\0\0\1", 3};

/// Takes the next unit off a packet, in which each follows its size in `length_bytes`, or a start
/// code if that is 0. Empty at the end.
std::optional<std::string_view> take_unit(std::string_view& packet, std::size_t length_bytes);

struct SeiMessage {
  static constexpr std::size_t kRegisteredUserData = 4;
  static constexpr std::size_t kUnregisteredUserData = 5;

  /// What starts registered user data that holds ATSC A/53 captions.
  static constexpr std::string_view kCaptionsPrefix{"\xB5\x00\x31GA94\x03", 8};

  std::size_t type = 0;
  std::string payload;

  bool is_captions() const {
    return type == kRegisteredUserData && payload.starts_with(kCaptionsPrefix);
  }
  bool operator==(const SeiMessage&) const = default;
};

/// The whole messages in what follows an SEI unit's header.
std::vector<SeiMessage> parse_sei(std::string_view escaped);

/// What follows the header of an SEI unit with that message.
std::string serialize(const SeiMessage& message);

}  // namespace framepipe::media
