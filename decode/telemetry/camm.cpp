#include "decode/telemetry/camm.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "framepipe/error.h"

namespace framepipe::decode::telemetry {
namespace {

template <typename T>
T camm_field(std::string_view packet, std::size_t offset) {
  static_assert(std::endian::native == std::endian::little);
  T value;
  std::memcpy(&value, packet.data() + offset, sizeof value);
  return value;
}

void read_camm_sample(const Payload& sample, FlightLog& log) {
  enum Type : std::uint8_t { kBarePosition = 5, kGps = 6 };
  constexpr std::array<std::size_t, 8> kPacketBytes{16, 12, 16, 16, 16, 28, 60, 16};
  for (std::string_view rest = sample.bytes; rest.size() >= 4;) {
    const auto type = camm_field<std::uint16_t>(rest, 2);
    if (type >= kPacketBytes.size()) return;
    const bool has_place = type == kBarePosition || type == kGps;
    if (rest.size() < kPacketBytes[type]) {
      if (has_place) throw Error("a sample is cut short");
      return;
    }
    if (type == kBarePosition) {
      log.add_fix(sample.seconds, {{camm_field<double>(rest, 4), camm_field<double>(rest, 12),
                                    camm_field<double>(rest, 20)}});
    } else if (type == kGps) {
      const auto dimensions = camm_field<std::int32_t>(rest, 12);
      media::Position position{camm_field<double>(rest, 16), camm_field<double>(rest, 24)};
      if (dimensions >= 3) position.altitude_m = camm_field<float>(rest, 32);
      log.add_fix(sample.seconds, dimensions >= 2 ? std::optional(position) : std::nullopt);
    }
    rest.remove_prefix(kPacketBytes[type]);
  }
}

}  // namespace

FlightLog parse_camm(std::span<const Payload> samples) {
  return read_each(samples, read_camm_sample);
}

}  // namespace framepipe::decode::telemetry
