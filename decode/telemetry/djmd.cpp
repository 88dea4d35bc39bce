#include "decode/telemetry/djmd.h"

#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "decode/telemetry/protobuf.h"

namespace framepipe::decode::telemetry {
namespace {

/// Fields 1 and 2 as they are written, from as much of the sample as is well formed.
std::array<std::string, 2> header_fields(std::string_view sample) {
  std::array<std::string, 2> fields;
  try {
    for (protozero::pbf_reader message(sample.data(), sample.size()); message.next();) {
      const std::size_t field = message.tag() - 1;
      message.skip();
      const std::size_t size = sample.size() - message.length();
      if (field < fields.size()) fields[field] += sample.substr(0, size);
      sample.remove_prefix(size);
    }
  } catch (const protozero::exception&) {
    return fields;
  }
  return fields;
}

/// Where a product has the camera's settings in field 3-2; 0 where that is not known.
struct DjmdSchema {
  std::string_view name;
  int iso = 0;
  int exposure = 0;
  int f_number = 0;
  int zoom = 0;
  bool has_gimbal = false;     ///< in 3-4-3, where others have the aircraft's own angles
  bool is_in_degrees = false;  ///< though its unit says radians
};

constexpr DjmdSchema kDjmdSchemas[] = {{"wm265e", 2, 3, 0, 6, true},
                                       {"pm320", 2, 3, 0, 6, true},
                                       {"wm261", 9, 10, 11, 0, true},
                                       {"wa345e", 0, 0, 0, 0, true},
                                       {"Mini4_Pro", 7, 10, 11, 0, true},
                                       {"Air3", 7, 10, 11, 0, true},
                                       {"Air3s", 7, 10, 11, 0, true},
                                       {"Mavic4", 9, 10, 0, 0, false, true},
                                       {"Mini5Pro", 0, 0, 0, 0, false, true},
                                       {"AVATA2", 2, 4},
                                       {"dji_neo", 2, 4},
                                       {"eagle4_wa530", 3, 4, 14, 5},
                                       {"oq101", 3, 4}};

/// One with no name if `file_name` is not listed.
DjmdSchema djmd_schema(std::string_view file_name) {
  for (const DjmdSchema& schema : kDjmdSchemas) {
    if (file_name == "dvtm_" + std::string(schema.name) + ".proto") return schema;
  }
  return {};
}

/// `gps` has coordinates.
std::optional<media::Position> djmd_position(const Protobuf& gps, const DjmdSchema& schema) {
  constexpr int kInvalid = 1;
  constexpr int kDegrees = 1;
  if (gps[3].integer() == kInvalid) return std::nullopt;
  media::Position position{*gps[1][2].as_double(), *gps[1][3].as_double()};
  // Degrees small enough to pass for radians lie in the open sea.
  const bool can_be_radians = std::abs(position.latitude) <= std::numbers::pi / 2 &&
                              std::abs(position.longitude) <= std::numbers::pi;
  if (gps[1][1].integer() != kDegrees &&
      (schema.name.empty() ? can_be_radians : !schema.is_in_degrees)) {
    position.latitude *= 180 / std::numbers::pi;
    position.longitude *= 180 / std::numbers::pi;
  }
  if (const auto millimetres = gps[2].integer())
    position.altitude_m = static_cast<std::int32_t>(*millimetres) / 1000.0;
  return position;
}

std::optional<media::GimbalAngles> djmd_gimbal(const Protobuf& angles) {
  const auto degrees = [&](int field) {
    return static_cast<float>(static_cast<std::int32_t>(angles[field].integer().value_or(0))) / 10;
  };
  const media::GimbalAngles gimbal{.yaw = degrees(3), .pitch = degrees(1), .roll = degrees(2)};
  const bool is_sound =
      std::abs(gimbal.pitch) <= 180 && std::max(std::abs(gimbal.yaw), std::abs(gimbal.roll)) <= 360;
  return angles.bytes() && is_sound ? std::optional(gimbal) : std::nullopt;
}

void read_djmd_frame(const Protobuf& frame, const DjmdSchema& schema, double seconds,
                     FlightLog& log) {
  const Protobuf settings = frame[2];
  media::CameraState camera{.digital_zoom = settings[schema.zoom][1].as_float(),
                            .f_number = settings[schema.f_number][1].ratio(),
                            .exposure_seconds = settings[schema.exposure][1].ratio(),
                            .iso = settings[schema.iso][1].as_float(),
                            .is_dji = true};
  if (schema.has_gimbal) camera.gimbal = djmd_gimbal(frame[4][3]);

  std::optional<media::Position> position;
  // Most drones use the first place, the small ones the second, and action cameras the third.
  for (const auto& [device, field] : {std::pair(3, 4), {4, 4}, {4, 2}}) {
    const Protobuf gps = frame[device][field];
    if (!gps[1][2].as_double() || !gps[1][3].as_double()) continue;
    position = djmd_position(gps, schema);
    if (const auto millimetres = frame[device][5][1].as_float(); millimetres && field == 4)
      camera.relative_altitude_m = *millimetres / 1000;
    break;
  }
  log.add_camera(seconds, camera);
  log.add_fix(seconds, position);
}

}  // namespace

void DjmdHeaders::remember(std::string_view sample) {
  std::array<std::string, 2> found = header_fields(sample);
  for (std::size_t field = 0; field < found.size(); ++field)
    if (!found[field].empty()) fields_[field] = std::move(found[field]);
}

std::string DjmdHeaders::missing_from(std::string_view sample) const {
  const std::array<std::string, 2> found = header_fields(sample);
  std::string missing;
  for (std::size_t field = 0; field < found.size(); ++field)
    if (found[field].empty()) missing += fields_[field];
  return missing;
}

std::string_view model_in_djmd(std::string_view sample) {
  return Protobuf(sample)[1][1][10].bytes().value_or("");
}

FlightLog parse_djmd(std::span<const Payload> samples) {
  DjmdSchema schema;
  return read_each(samples, [&](const Payload& sample, FlightLog& log) {
    const Protobuf message(sample.bytes);
    if (const auto file_name = message[1][1][1].bytes()) schema = djmd_schema(*file_name);
    if (message[3].bytes()) read_djmd_frame(message[3], schema, sample.seconds, log);
  });
}

}  // namespace framepipe::decode::telemetry
