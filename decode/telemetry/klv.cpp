#include "decode/telemetry/klv.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>
#include <optional>
#include <string_view>

#include "core/bytes.h"
#include "framepipe/error.h"

namespace framepipe::decode::telemetry {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kKeyBytes = 16;
constexpr std::string_view kKeyStart = "\x06\x0E\x2B\x34";

/// What a key names. The byte before that is only the version of its registry.
std::string_view name_in_key(std::string_view key) { return part_of(key, 8, 8); }

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error("a KLV set is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

/// A BER length, and that many bytes.
std::string_view take_value(std::string_view& bytes) {
  const std::uint64_t first = big_endian(take_bytes(bytes, 1));
  return take_bytes(bytes, first < 128 ? first : big_endian(take_bytes(bytes, first - 128)));
}

/// Seven bits a byte, for as long as the top bit is set.
std::uint64_t take_tag(std::string_view& bytes) {
  std::uint64_t tag = 0;
  for (std::uint64_t byte = 128; byte >= 128;) {
    byte = big_endian(take_bytes(bytes, 1));
    tag = tag << 7U | byte % 128;
  }
  return tag;
}

std::uint16_t sum_of_words(std::string_view bytes) {
  std::uint16_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += byte_at(bytes, i) << (i % 2 == 0 ? 8 : 0);
  return sum;
}

/// A feed may leave out what has not changed, so each of ST 0601's items holds for a while.
class LocalSets {
 public:
  /// `set` is the whole of one, and ends with `items`.
  void read(std::string_view set, std::string_view items, double seconds, FlightLog& log) {
    std::map<std::uint64_t, std::string_view> found;
    while (!items.empty()) {
      const std::uint64_t tag = take_tag(items);
      found[tag] = take_value(items);
      if (tag == kChecksum && big_endian(found[tag]) != sum_of_words(set.substr(0, set.size() - 2)))
        throw Error("a KLV set fails its checksum");
    }
    for (const auto& [tag, value] : found) {
      if (tag <= kExtendedHeight) latest_[tag] = {seconds, value};
    }
    now_ = seconds;
    if (found[kTime].size() == 8) log.add_clock(seconds, 1e-6 * big_endian(found[kTime]), true);
    if (found.contains(kLatitude) || found.contains(kLongitude)) log.add_fix(seconds, position());

    const std::optional<double> across = share_of(kWidthOfView);
    const std::optional<double> down = share_of(kHeightOfView);
    if (across && down) {
      log.add_camera(seconds, {.focal_length_35mm = focal_length_of_view(
                                   *across * std::numbers::pi, *down * std::numbers::pi)});
    }
  }

 private:
  enum Tag : std::uint8_t {
    kChecksum = 1,
    kTime = 2,
    kLatitude = 13,
    kLongitude = 14,
    kAltitude = 15,
    kWidthOfView = 16,
    kHeightOfView = 17,
    kEllipsoidHeight = 75,
    kExtendedHeight = 104,
  };

  struct Item {
    double seconds = 0;
    std::string_view value;
  };

  std::string_view current(Tag tag) const {
    constexpr double kLifetimeSeconds = 30;
    const Item& item = latest_[tag];
    return std::abs(now_ - item.seconds) <= kLifetimeSeconds ? item.value : std::string_view();
  }

  /// From 0 to 1.
  std::optional<double> share_of(Tag tag) const {
    const std::string_view value = current(tag);
    return value.size() == 2 ? std::optional(big_endian(value) / 65535.0) : std::nullopt;
  }

  std::optional<double> degrees_of(Tag tag, double most) const {
    const std::string_view value = current(tag);
    if (value.size() != 4 || signed_big_endian(value) == INT32_MIN) return std::nullopt;
    return most * signed_big_endian(value) / INT32_MAX;
  }

  /// Above the sea if that is given, and else above the ellipsoid.
  std::optional<double> altitude() const {
    constexpr double kLowest = -900;
    const auto plain = [&](Tag tag) {
      const std::optional<double> share = share_of(tag);
      return share ? std::optional(kLowest + 19'900 * *share) : std::nullopt;
    };
    if (const std::optional<double> metres = plain(kAltitude)) return metres;
    // ST 1201's mapping, in which a set top bit marks a value that is no number.
    const std::string_view extended = current(kExtendedHeight);
    if (extended.size() < 2 || extended.size() > 8 || byte_at(extended, 0) >= 128)
      return plain(kEllipsoidHeight);
    return kLowest + std::ldexp(big_endian(extended), 17 - 8 * static_cast<int>(extended.size()));
  }

  std::optional<media::Position> position() const {
    const std::optional<double> latitude = degrees_of(kLatitude, 90);
    const std::optional<double> longitude = degrees_of(kLongitude, 180);
    if (!latitude || !longitude) return std::nullopt;
    return media::Position{*latitude, *longitude, altitude()};
  }

  Item latest_[kExtendedHeight + 1];
  double now_ = 0;
};

void read_universal_set(std::string_view items, double seconds, FlightLog& log) {
  std::map<std::string_view, std::string_view> found;
  while (!items.empty()) {
    const std::string_view name = name_in_key(take_bytes(items, kKeyBytes));
    found[name] = take_value(items);
  }
  const auto real = [&](std::string_view name) -> std::optional<double> {
    const std::string_view value = found[name];
    if (value.size() == 8) return std::bit_cast<double>(big_endian(value));
    if (value.size() != 4) return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(big_endian(value)));
  };
  if (const std::string_view time = found["\x07\x02\x01\x01\x01\x05\0\0"sv]; time.size() == 8)
    log.add_clock(seconds, 1e-6 * big_endian(time), true);
  const std::optional<double> latitude = real("\x07\x01\x02\x01\x02\x04\x02\0"sv);
  const std::optional<double> longitude = real("\x07\x01\x02\x01\x02\x06\x02\0"sv);
  if (latitude && longitude)
    log.add_fix(seconds, {{*latitude, *longitude, real("\x07\x01\x02\x01\x02\x02\0\0"sv)}});
}

}  // namespace

FlightLog parse_klv(std::span<const Payload> packets) {
  LocalSets local_sets;
  return read_each(packets, [&](const Payload& packet, FlightLog& log) {
    // A synchronous stream's cell header may come first.
    for (std::string_view rest = packet.bytes;
         !(rest = part_of(rest, rest.find(kKeyStart))).empty();) {
      const std::string_view start = rest;
      const std::string_view name = name_in_key(take_bytes(rest, kKeyBytes));
      const std::string_view items = take_value(rest);
      if (name.starts_with("\x0E\x01\x03\x01\x01")) {
        local_sets.read(start.substr(0, start.size() - rest.size()), items, packet.seconds, log);
      } else if (name == "\x0E\x01\x01\x02\x01\x01\0\0"sv) {
        read_universal_set(items, packet.seconds, log);
      }
    }
  });
}

}  // namespace framepipe::decode::telemetry
