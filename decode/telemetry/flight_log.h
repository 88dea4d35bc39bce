#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "media/recording.h"

namespace framepipe::decode::telemetry {

/// A piece of a telemetry track, timed from the first shown frame.
struct Payload {
  double seconds = 0;
  double duration = 0;
  std::string bytes;
};

/// What a reader found: positions, clock readings and the camera's state at times in the video.
class FlightLog {
 public:
  /// A moment further than this from every fix has no position.
  static constexpr double kMaxFixDistanceSeconds = 2;

  /// Times may come in any order; of several fixes at one time, the first counts. Latitude and
  /// longitude of 0, 0 mean that there was no fix. Returns false for a place that is not on Earth.
  bool add_position(double seconds, media::Position position);

  /// Notes a moment at which the receiver had no fix. A gap between fixes is still bridged, but the
  /// first and the last fix are not held past such a moment.
  void add_no_fix(double seconds) { times_without_fix_.insert(seconds); }

  /// From a moment with no fix to the next fix, there is then no position.
  void bridge_no_gaps() { bridges_gaps_ = false; }

  /// For a log that says of every sample whether it is valid, and so bridges no gap. An empty
  /// `position` is no fix. Throws an Error for a place that is not on Earth.
  void add_fix(double seconds, std::optional<media::Position> position);

  void add_clock(double seconds, double unix_seconds, bool is_utc);

  /// Leaves out values that no camera can have. An empty state is passed over.
  void add_camera(double seconds, media::CameraState state);

  /// If this log says nothing of the camera, takes what `other` says.
  void adopt_camera(FlightLog& other);

  /// Notes a line or packet that could not be read. The first few are kept, and the rest counted.
  void add_problem(std::string place_and_cause);

  bool has_positions() const { return !positions_.empty(); }
  bool has_clock() const { return !clock_offsets_.empty(); }
  const std::vector<std::string>& problems() const { return problems_; }
  std::size_t problem_count() const { return problem_count_; }

  /// Interpolates between the fixes on either side, by the short way round the Earth. The camera's
  /// height and angles are interpolated too, and its settings are the latest ones.
  media::Fix at(double seconds) const;

 private:
  std::optional<media::Position> position_at(double seconds) const;
  media::CameraState camera_at(double seconds) const;

  std::map<double, media::Position> positions_;
  std::set<double> times_without_fix_;
  bool bridges_gaps_ = true;
  std::map<double, double> clock_offsets_;  ///< the clock's reading less the video's time
  bool clock_is_utc_ = false;
  std::map<double, media::CameraState> cameras_;
  std::vector<std::string> problems_;
  std::size_t problem_count_ = 0;
};

/// Calls `read` for each payload. An Error that it throws is a problem of that payload alone.
FlightLog read_each(std::span<const Payload> payloads,
                    const std::function<void(const Payload&, FlightLog&)>& read);

/// The 35 mm focal length of a picture that spans these angles, in radians; empty if either is 0.
std::optional<float> focal_length_of_view(double across, double down);

}  // namespace framepipe::decode::telemetry
