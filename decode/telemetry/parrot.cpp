#include "decode/telemetry/parrot.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "core/bytes.h"
#include "decode/telemetry/protobuf.h"
#include "framepipe/error.h"

namespace framepipe::decode::telemetry {
namespace {

constexpr double kRadiansInADegree = std::numbers::pi / 180;

/// From the quaternion that turns north, east and down into the camera's axes; empty for zeros.
std::optional<media::GimbalAngles> angles_of(double w, double x, double y, double z) {
  if (!(std::abs(w * w + x * x + y * y + z * z - 1) < 0.01)) return std::nullopt;
  // These have the angles (yaw - roll) / 2 and (yaw + roll) / 2. Straight down, the first is lost.
  const std::complex<double> apart(w + y, z - x);
  const std::complex<double> together(w - y, z + x);
  const double sum = std::arg(together);
  const double difference = std::abs(apart) < 0.01 ? sum : std::arg(apart);
  const auto degrees = [](double radians) {
    return static_cast<float>(std::remainder(radians / kRadiansInADegree, 360));
  };
  return media::GimbalAngles{
      .yaw = degrees(sum + difference),
      .pitch = degrees(2 * std::atan2(std::abs(apart), std::abs(together))) - 90,
      .roll = degrees(sum - difference)};
}

/// A latitude of 500 says that there is no fix.
std::optional<media::Position> unless_lost(media::Position position) {
  const bool is_lost = position.latitude == 500 || position.longitude == 500;
  return is_lost ? std::nullopt : std::optional(position);
}

/// Where a version has its fields, in bytes, and how many of their bits are a fraction.
struct ParrotRecord {
  std::size_t size;
  std::size_t place;
  int place_bits;
  std::size_t view;
  int view_bits;
  std::size_t exposure;       ///< the gain follows
  std::size_t field_of_view;  ///< 0 if it has none
};

void read_parrot_record(const Payload& sample, const ParrotRecord& record, FlightLog& log) {
  const std::string_view bytes = sample.bytes;
  if (bytes.size() < record.size) throw Error("a sample is cut short");
  const auto signed_at = [&](std::size_t offset, std::size_t size, int bits) {
    return std::ldexp(signed_big_endian(bytes.substr(offset, size)), -bits);
  };
  const auto unsigned_at = [&](std::size_t offset) { return big_endian(bytes.substr(offset, 2)); };
  const auto view = [&](int i) { return signed_at(record.view + 2 * i, 2, record.view_bits); };

  media::CameraState camera{.exposure_seconds = unsigned_at(record.exposure) / 256e3,
                            .iso = unsigned_at(record.exposure + 2),
                            .gimbal = angles_of(view(0), view(1), view(2), view(3))};
  if (record.field_of_view > 0) {
    camera.focal_length_35mm =
        focal_length_of_view(unsigned_at(record.field_of_view) * kRadiansInADegree / 256,
                             unsigned_at(record.field_of_view + 2) * kRadiansInADegree / 256);
  }
  log.add_camera(sample.seconds, camera);
  log.add_fix(sample.seconds, unless_lost({signed_at(record.place, 4, record.place_bits),
                                           signed_at(record.place + 4, 4, record.place_bits),
                                           signed_at(record.place + 8, 3, 8)}));
}

void read_parrot_message(const Payload& sample, FlightLog& log) {
  const Protobuf drone = Protobuf(sample.bytes)[1];
  const Protobuf camera = Protobuf(sample.bytes)[2];
  const auto view = [&](int field) { return camera[3][field].as_float().value_or(0); };
  log.add_camera(sample.seconds,
                 {.focal_length_35mm = focal_length_of_view(camera[8].as_float().value_or(0),
                                                            camera[9].as_float().value_or(0)),
                  .exposure_seconds = camera[4].as_float().value_or(0) / 1000,
                  .iso = camera[5].integer(),
                  .relative_altitude_m = drone[13].as_double(),
                  .gimbal = angles_of(view(1), view(2), view(3), view(4))});
  // The schema calls the time invalid while its accuracy is 0, which protobuf leaves out.
  const bool has_time = camera[11].integer().value_or(0) != 0;
  if (const auto microseconds = camera[10].integer(); microseconds && has_time)
    log.add_clock(sample.seconds, 1e-6 * *microseconds, true);

  const Protobuf location = drone[2];
  const std::optional<double> above_sea = location[7].as_double();
  log.add_fix(sample.seconds,
              unless_lost({location[1].as_double().value_or(0), location[2].as_double().value_or(0),
                           above_sea ? above_sea : location[3].as_double()}));
}

}  // namespace

std::optional<ParrotLayout> parrot_layout(std::string_view sample_entry) {
  constexpr std::string_view kType = "com.parrot.videometadata";
  const std::string_view version =
      part_of(part_of(sample_entry, sample_entry.find(kType)), kType.size());
  if (version.starts_with('1')) return ParrotLayout::kVersion1;
  if (version.starts_with('2') || version.starts_with('3')) return ParrotLayout::kVersion2Or3;
  return version.starts_with("proto") ? std::optional(ParrotLayout::kProtobuf) : std::nullopt;
}

FlightLog parse_parrot(std::span<const Payload> samples, ParrotLayout layout) {
  return read_each(samples, [layout](const Payload& sample, FlightLog& log) {
    if (layout == ParrotLayout::kProtobuf) {
      read_parrot_message(sample, log);
    } else if (layout == ParrotLayout::kVersion1) {
      read_parrot_record(sample, {60, 32, 20, 18, 12, 26, 0}, log);
    } else if (sample.bytes.starts_with("P2")) {
      read_parrot_record(sample, {56, 8, 22, 36, 14, 48, 0}, log);
    } else if (sample.bytes.starts_with("P3")) {
      read_parrot_record(sample, {72, 8, 22, 44, 14, 52, 60}, log);
    }
  });
}

}  // namespace framepipe::decode::telemetry
