#include "decode/telemetry/flight_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "framepipe/error.h"

namespace framepipe::decode::telemetry {
namespace {

/// A cue's time is rounded to the millisecond, and so may lie just after its own frame's.
constexpr double kRoundingSeconds = 0.002;

float angle_between(float from, float to, float share) {
  return std::remainder(from + share * std::remainder(to - from, 360.0F), 360.0F);
}

media::GimbalAngles gimbal_between(const media::GimbalAngles& from, const media::GimbalAngles& to,
                                   float share) {
  // Near straight down, yaw and roll both jump by half a turn while the camera hardly moves.
  if (std::abs(std::remainder(to.roll - from.roll, 360.0F)) > 90) return share < 0.5F ? from : to;
  return {angle_between(from.yaw, to.yaw, share), std::lerp(from.pitch, to.pitch, share),
          angle_between(from.roll, to.roll, share)};
}

}  // namespace

bool FlightLog::add_position(double seconds, media::Position position) {
  constexpr double kMaxAltitudeMetres = 100'000;
  const bool is_on_earth = std::abs(position.latitude) <= 90 && std::abs(position.longitude) <= 180;
  if (!is_on_earth) return false;
  if (!(std::abs(position.altitude_m.value_or(0)) <= kMaxAltitudeMetres))
    position.altitude_m.reset();
  if (position.latitude == 0 && position.longitude == 0) {
    add_no_fix(seconds);
  } else {
    positions_.emplace(seconds, position);
  }
  return true;
}

void FlightLog::add_fix(double seconds, std::optional<media::Position> position) {
  bridge_no_gaps();
  if (!position) return add_no_fix(seconds);
  if (!add_position(seconds, *position)) throw Error("a position is not on Earth");
}

void FlightLog::add_clock(double seconds, double unix_seconds, bool is_utc) {
  constexpr double kYear10000 = 253'402'300'800;
  if (!(unix_seconds > 0 && unix_seconds < kYear10000)) return;
  clock_offsets_.emplace(seconds, unix_seconds - seconds);
  clock_is_utc_ = is_utc;
}

void FlightLog::add_camera(double seconds, media::CameraState state) {
  const auto keep_within = [](std::optional<float>& value, float least, float most) {
    if (value && !(*value >= least && *value <= most)) value.reset();
  };
  keep_within(state.focal_length_35mm, 10, 1e6);
  keep_within(state.digital_zoom, 1, 64);
  keep_within(state.f_number, 0.7F, 32);
  keep_within(state.exposure_seconds, 1e-6F, 10);
  keep_within(state.iso, 1, 65'534);
  keep_within(state.relative_altitude_m, -10'000, 10'000);
  if (state != media::CameraState{}) cameras_.emplace(seconds, state);
}

void FlightLog::adopt_camera(FlightLog& other) {
  if (cameras_.empty()) cameras_.swap(other.cameras_);
}

void FlightLog::add_problem(std::string place_and_cause) {
  constexpr std::size_t kMostKept = 5;
  if (problem_count_++ < kMostKept) problems_.push_back(std::move(place_and_cause));
}

media::Fix FlightLog::at(double seconds) const {
  media::Fix fix{.position = position_at(seconds),
                 .clock_is_utc = clock_is_utc_,
                 .camera = camera_at(seconds)};
  if (has_clock()) {
    auto reading = clock_offsets_.upper_bound(seconds);
    if (reading != clock_offsets_.begin()) --reading;
    fix.unix_seconds = reading->second + seconds;
  }
  return fix;
}

media::CameraState FlightLog::camera_at(double seconds) const {
  if (cameras_.empty()) return {};
  const auto after = cameras_.upper_bound(seconds + kRoundingSeconds);
  const auto latest = after == cameras_.begin() ? after : std::prev(after);
  if (std::abs(latest->first - seconds) > kMaxFixDistanceSeconds) return {};
  media::CameraState state = latest->second;
  if (after == latest || after == cameras_.end() ||
      after->first - latest->first > 2 * kMaxFixDistanceSeconds) {
    return state;
  }

  const media::CameraState& next = after->second;
  const float share = std::max((seconds - latest->first) / (after->first - latest->first), 0.0);
  if (state.relative_altitude_m && next.relative_altitude_m)
    state.relative_altitude_m =
        std::lerp(*state.relative_altitude_m, *next.relative_altitude_m, share);
  if (state.gimbal && next.gimbal)
    state.gimbal = gimbal_between(*state.gimbal, *next.gimbal, share);
  return state;
}

std::optional<media::Position> FlightLog::position_at(double seconds) const {
  if (positions_.empty()) return std::nullopt;
  // Another track's clock may put a frame's own sample just after it.
  const double moment = seconds + (bridges_gaps_ ? 0 : kRoundingSeconds);
  auto after = positions_.upper_bound(moment);
  const auto before = after == positions_.begin() ? after : std::prev(after);
  const auto next_loss = times_without_fix_.upper_bound(before->first);
  if (after == positions_.end() ||
      (!bridges_gaps_ && next_loss != times_without_fix_.end() && *next_loss < after->first))
    after = before;
  const bool is_nearer_before = seconds - before->first <= after->first - seconds;
  const auto nearest = is_nearer_before ? before : after;
  if (std::abs(nearest->first - seconds) > kMaxFixDistanceSeconds) return std::nullopt;
  if (before == after) {
    const double fixed = nearest->first;
    const auto lost =
        moment < fixed ? times_without_fix_.begin() : times_without_fix_.upper_bound(fixed);
    const bool was_lost =
        lost != times_without_fix_.end() && (moment < fixed ? *lost < fixed : *lost <= moment);
    return was_lost ? std::nullopt : std::optional(nearest->second);
  }

  const media::Position& from = before->second;
  const media::Position& to = after->second;
  const double share = std::max(seconds - before->first, 0.0) / (after->first - before->first);
  const double eastward = std::remainder(to.longitude - from.longitude, 360.0);
  return media::Position{std::lerp(from.latitude, to.latitude, share),
                         std::remainder(from.longitude + share * eastward, 360.0),
                         from.altitude_m && to.altitude_m
                             ? std::lerp(*from.altitude_m, *to.altitude_m, share)
                             : nearest->second.altitude_m};
}

FlightLog read_each(std::span<const Payload> payloads,
                    const std::function<void(const Payload&, FlightLog&)>& read) {
  FlightLog log;
  for (const Payload& payload : payloads) {
    try {
      read(payload, log);
    } catch (const Error& error) {
      log.add_problem(fmt::format("at {:.3f} s: {}", payload.seconds, error.what()));
    }
  }
  return log;
}

std::optional<float> focal_length_of_view(double across, double down) {
  if (!(across > 1e-4 && down > 1e-4)) return std::nullopt;
  return std::hypot(18, 12) / std::hypot(std::tan(across / 2), std::tan(down / 2));
}

}  // namespace framepipe::decode::telemetry
