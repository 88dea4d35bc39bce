#include "kernels/stabilize/path.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace framepipe::kernels {
namespace {

/// One coordinate of the path at one frame.
struct Waypoint {
  double time;
  double wanted;
  double room;  ///< the path stays closer than this to `wanted`; 0 pins it
  double offset = 0;

  double position() const { return wanted + offset; }
};

/// A symmetric matrix with two diagonals on each side of its own, and a right side.
class BandedSystem {
 public:
  explicit BandedSystem(int size) : rows_(size + 2), right_(size + 2) {}

  /// `column` is from `row` to `row + 2`.
  double& at(int row, int column) { return rows_[row][column - row]; }
  double& right(int row) { return right_[row]; }

  /// Solves for the unknowns from `first` on, with those before it at 0. It spoils the system.
  std::vector<double> solve(int first) {
    const int size = static_cast<int>(rows_.size()) - 2;
    for (int row = first; row < size; ++row) {
      for (int below = row + 1; below <= row + 2; ++below) {
        const double factor = at(row, below) / at(row, row);
        for (int column = below; column <= row + 2; ++column)
          at(below, column) -= factor * at(row, column);
        right(below) -= factor * right(row);
      }
    }
    std::vector<double> result(size + 2);
    for (int row = size - 1; row >= first; --row) {
      result[row] =
          (right(row) - at(row, row + 1) * result[row + 1] - at(row, row + 2) * result[row + 2]) /
          at(row, row);
    }
    return result;
  }

 private:
  std::vector<std::array<double, 3>> rows_;
  std::vector<double> right_;
};

/// Newton's step for the sum of `stiffness * acceleration^2 - room^2 * ln(1 - (offset / room)^2)`.
/// The second term is the offset's square while that is small, and a wall at the room's end.
std::vector<double> newton_step(std::span<const Waypoint> path, int pinned, double stiffness) {
  const auto size = static_cast<int>(path.size());
  BandedSystem system(size);
  for (int i = pinned; i < size; ++i) {
    const double share = path[i].offset / path[i].room;
    const double slack = 1 - share * share;
    system.at(i, i) = (1 + share * share) / (slack * slack);
    system.right(i) = -path[i].offset / slack;
  }
  for (int i = 0; i + 2 < size; ++i) {
    const double early = 1 / (path[i + 1].time - path[i].time);
    const double late = 1 / (path[i + 2].time - path[i + 1].time);
    const double taps[3] = {early, -early - late, late};
    double acceleration = 0;
    for (int k = 0; k < 3; ++k) acceleration += taps[k] * path[i + k].position();
    for (int k = 0; k < 3; ++k) {
      system.right(i + k) -= stiffness * taps[k] * acceleration;
      for (int j = k; j < 3; ++j) system.at(i + k, i + j) += stiffness * taps[k] * taps[j];
    }
  }
  return system.solve(pinned);
}

/// Sets the offsets of all but the first `pinned` waypoints.
void smooth_path(std::span<Waypoint> path, int pinned, double stiffness) {
  constexpr int kMaxSteps = 100;
  constexpr double kSettled = 1e-6;   // of the room
  constexpr double kWayToWall = 0.8;  // the most that one step takes
  for (int count = 0; count < kMaxSteps; ++count) {
    const std::vector<double> step = newton_step(path, pinned, stiffness);
    double share = 1;
    double longest = 0;
    for (std::size_t i = pinned; i < path.size(); ++i) {
      const double way = path[i].room - (step[i] > 0 ? path[i].offset : -path[i].offset);
      if (share * std::abs(step[i]) > kWayToWall * way)
        share = kWayToWall * way / std::abs(step[i]);
      longest = std::max(longest, std::abs(step[i]) / way);
    }
    for (std::size_t i = pinned; i < path.size(); ++i) path[i].offset += share * step[i];
    if (longest < kSettled) return;
  }
}

}  // namespace

SteadyPath::SteadyPath(const FrameFormat& format, double zoom, double time_constant)
    : half_size_(format.pixel_aspect() * format.width / 2, format.height / 2.0),
      zoom_(zoom),
      time_constant_(time_constant) {
  // Roll may take this much of the room along the shorter side.
  constexpr double kRollShare = 0.6;
  const auto [shorter, longer] = std::minmax({half_size_.real(), half_size_.imag()});
  max_roll_ = kRollShare * (zoom - 1) * shorter / longer;
}

FramePoint SteadyPath::room_at(double roll) const {
  const FramePoint across(half_size_.imag(), half_size_.real());
  return half_size_ - (half_size_ * std::cos(roll) + across * std::abs(std::sin(roll))) / zoom_;
}

std::optional<CameraMotion> SteadyPath::GapFiller::take(std::span<const PathStep> steps) {
  using Kind = CameraMotion::Kind;
  constexpr double kPace = 0.25;
  const auto& [motion, duration] = steps.front();
  const bool follows_measured = std::exchange(was_measured_, motion.kind == Kind::kMeasured);
  if (motion.kind == Kind::kMeasured) {
    usual_.turn += kPace * (std::pow(motion.turn, 1 / duration) - usual_.turn);
    usual_.shift += kPace * (motion.shift / duration - usual_.shift);
    return motion;
  }
  const bool precedes_measured = steps.size() == 1 || steps[1].motion.kind == Kind::kMeasured;
  if (motion.kind == Kind::kCut && follows_measured && precedes_measured) {
    usual_ = {};
    return std::nullopt;
  }
  // Its scale is left out, or a long gap would magnify the path without end.
  return CameraMotion{motion.kind, std::polar(1.0, std::arg(usual_.turn) * duration),
                      usual_.shift * duration};
}

SteadyView SteadyPath::next(std::span<const PathStep> steps) {
  const std::optional<CameraMotion> motion = gaps_.take(steps);
  if (!motion) past_.clear();
  for (auto& [earlier, age] : past_) {
    earlier = {motion->from_before(earlier.centre), earlier.roll - std::arg(motion->turn)};
    age += steps.front().duration;
  }
  const SteadyView view = plan(steps);
  if (past_.size() == 2) past_.pop_front();
  past_.push_back({view});
  return view;
}

SteadyView SteadyPath::plan(std::span<const PathStep> steps) const {
  std::vector<Waypoint> x;
  std::vector<Waypoint> y;
  std::vector<Waypoint> roll;
  const auto add = [&](double time, const SteadyView& view, double roll_room) {
    x.push_back({time, view.centre.real()});
    y.push_back({time, view.centre.imag()});
    roll.push_back({time, view.roll, roll_room});
  };
  for (const auto& [view, age] : past_) add(-age, view, 0);
  const auto pinned = static_cast<int>(past_.size());

  // The real camera's views, as they lie in this frame, up to the end of the scene.
  add(0, {}, max_roll_);
  CameraMotion ahead;
  GapFiller gaps = gaps_;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const std::optional<CameraMotion> motion = gaps.take(steps.subspan(i));
    if (!motion) break;
    ahead = {.turn = ahead.turn * motion->turn, .shift = ahead.to_before(motion->shift)};
    add(roll.back().time + steps[i].duration,
        {ahead.shift, roll.back().wanted + std::arg(motion->turn)}, max_roll_);
  }

  const double stiffness = std::pow(time_constant_, 4);
  smooth_path(roll, pinned, stiffness);
  for (std::size_t i = pinned; i < roll.size(); ++i) {
    const FramePoint room = room_at(roll[i].offset);
    x[i].room = room.real();
    y[i].room = room.imag();
  }
  smooth_path(x, pinned, stiffness);
  smooth_path(y, pinned, stiffness);
  return {{x[pinned].offset, y[pinned].offset}, roll[pinned].offset};
}

}  // namespace framepipe::kernels
