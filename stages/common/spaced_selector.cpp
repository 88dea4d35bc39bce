#include "stages/common/spaced_selector.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "core/camera_motion.h"
#include "core/geo_position.h"
#include "core/log.h"
#include "framepipe/error.h"
#include "kernels/motion/overlap.h"

namespace framepipe::stages {
namespace {

/// How far from one whole step a frame may lie, and still be kept for its sharpness. It must be
/// under a third, so that the frames which compete for one place are gone before the next is due.
constexpr double kStepSlack = 0.15;

/// A move that is undone within this time was shake, a gust or a bad fix.
constexpr double kLongestExcursionSeconds = 2;

/// A frame with under this share of a later one's sharpness shows nothing, as with a lens cap on.
constexpr double kBlankSharpnessShare = 0.01;

constexpr const char* kNoPositions =
    "distance needs positions, and no frame that is read has one. They come from a sidecar, a "
    "file's telemetry track or a photo's EXIF; overlap needs none";

/// What a gauge can tell of a frame.
enum class Reading {
  kPlaced,
  kUnplaced,
  kBlank,  ///< it moves the marks on, but is not worth keeping
  kNewScene
};

// A gauge reads each frame in turn. `mark` notes where that frame is, `follow` brings an earlier
// mark up to it, and `steps_from` gives its distance from a mark, in the steps that were asked for.

class DistanceGauge {
 public:
  using Mark = GeoPosition;

  DistanceGauge(Positions positions, double metres)
      : positions_(std::move(positions)), metres_(metres) {}

  static double slack() { return kStepSlack; }

  Reading read(const FrameInfo& frame) {
    const std::optional<GeoPosition> position = positions_.of(frame);
    ++(position ? placed_ : unplaced_);
    if (!position) return Reading::kUnplaced;
    here_ = *position;
    return Reading::kPlaced;
  }

  Mark mark() const { return here_; }
  static void follow(Mark& /*mark*/) {}
  double steps_from(const Mark& mark) const { return metres_between(mark, here_) / metres_; }

  void finish() const {
    if (placed_ == 0) throw UsageError(fmt::format("select: {}", kNoPositions));
    if (unplaced_ == 0) return;
    log::warn("{}: select passed over {} of {} frames, which have no position; overlap needs none",
              positions_.input_name, unplaced_, placed_ + unplaced_);
  }

 private:
  Positions positions_;
  double metres_;
  GeoPosition here_;
  std::int64_t placed_ = 0;
  std::int64_t unplaced_ = 0;
};

/// Counts the frames whose motion could not be measured, to tell the user where to look.
class UnmeasuredFrames {
 public:
  void add(const FrameInfo& frame, bool is_measured) {
    ++frames_;
    if (is_measured) {
      current_ = {};
      return;
    }
    ++unmeasured_;
    if (current_.frames++ == 0) current_.from_seconds = frame.seconds;
    current_.to_seconds = frame.seconds;
    if (current_.frames > longest_.frames) longest_ = current_;
  }

  void warn(const std::string& input_name) const {
    if (unmeasured_ == 0) return;
    log::warn(
        "{}{}select could not measure the overlap of {} of {} frames, which have too little "
        "texture, so ground may be missing. The longest stretch is from {:.1f} to {:.1f} s; "
        "select.distance needs no texture",
        input_name, input_name.empty() ? "" : ": ", unmeasured_, frames_, longest_.from_seconds,
        longest_.to_seconds);
  }

 private:
  struct Stretch {
    std::int64_t frames = 0;
    double from_seconds = 0;
    double to_seconds = 0;
  };

  std::int64_t frames_ = 0;
  std::int64_t unmeasured_ = 0;
  Stretch current_;
  Stretch longest_;
};

/// Where it cannot measure, it takes the camera to go on at the pace of its last whole step. One
/// frame's motion would not do for that pace, since it is mostly shake.
class OverlapGauge {
 public:
  /// All the motion since the marked frame. One path for the whole clip would overflow, since a
  /// camera that flies toward what it sees magnifies it without end.
  struct Mark {
    Homography measured;
    double assumed_steps = 0;
  };

  OverlapGauge(const FrameFormat& format, double share, std::string input_name)
      : format_(format), share_(share), input_name_(std::move(input_name)) {}

  /// Narrower for a small overlap, which would otherwise be allowed to reach none.
  double slack() const { return kStepSlack * std::min(share_ / (1 - share_), 1.0); }

  Reading read(const FrameInfo& frame) {
    const CameraMotion& motion = frame.motion.value();
    const double elapsed = std::max(frame.seconds - std::exchange(seconds_, frame.seconds), 0.0);
    const bool is_unknown = motion.kind == CameraMotion::Kind::kUnknown;
    unmeasured_.add(frame, !is_unknown);
    if (is_unknown) {
      move_ = {.assumed_steps = elapsed / std::max(step_seconds_, lap_seconds_)};
      const bool is_blank = frame.sharpness.value() <= kBlankSharpnessShare * textured_sharpness_;
      return is_blank ? Reading::kBlank : Reading::kPlaced;
    }
    textured_sharpness_ = frame.sharpness.value();
    if (motion.kind == CameraMotion::Kind::kCut) {
      begin_lap();
      return Reading::kNewScene;
    }
    move_ = {.measured = motion.perspective.value()};
    time_lap(elapsed);
    return Reading::kPlaced;
  }

  static Mark mark() { return {}; }

  void follow(Mark& mark) const {
    mark = {mark.measured * move_.measured, mark.assumed_steps + move_.assumed_steps};
  }

  /// By the mean of the two frames' shares. In a climb one share stays whole, and the mean alone
  /// would let the other fall twice as far as was asked.
  double steps_from(const Mark& mark) const {
    constexpr double kMostOverMean = 1.2;
    const auto [later, earlier] = kernels::overlaps(mark.measured, format_);
    const double lost =
        std::max(1 - (later + earlier) / 2, (1 - std::min(later, earlier)) / kMostOverMean);
    return lost / (1 - share_) + mark.assumed_steps;
  }

  void finish() const { unmeasured_.warn(input_name_); }

 private:
  void begin_lap() {
    lap_ = {};
    lap_seconds_ = 0;
  }

  void time_lap(double elapsed) {
    follow(lap_);
    lap_seconds_ += elapsed;
    const double steps = steps_from(lap_);
    if (steps < 1) return;
    if (lap_seconds_ > 0) step_seconds_ = lap_seconds_ / steps;
    begin_lap();
  }

  FrameFormat format_;
  double share_;
  std::string input_name_;
  UnmeasuredFrames unmeasured_;
  Mark move_;  ///< from the frame before
  double seconds_ = 0;
  double textured_sharpness_ = 0;  ///< of the latest frame that could be measured
  /// The step that is being timed. If it has already taken longer than the last, it sets the pace.
  Mark lap_;
  double lap_seconds_ = 0;
  double step_seconds_ = std::numeric_limits<double>::infinity();
};

template <typename Gauge>
class SpacedSelector final : public Selector {
 public:
  SpacedSelector(const FrameFormat& format, Gauge gauge, Preference preference)
      : Selector(format),
        gauge_(std::move(gauge)),
        prefers_sharpest_(preference == Preference::kSharpest),
        slack_(prefers_sharpest_ ? gauge_.slack() : 0) {}

  double group_seconds() const override { return 0; }

  Verdict judge(const FrameInfo& frame) override {
    const Reading reading = gauge_.read(frame);
    if (reading == Reading::kUnplaced) return Verdict::kDrop;
    if (!origin_ || (best_ && best_sharpness_ < kBlankSharpnessShare * frame.sharpness.value())) {
      best_.reset();
      return begin_scene(frame);
    }
    if (reading == Reading::kNewScene) return begin_scene(frame);

    gauge_.follow(*origin_);
    if (best_) gauge_.follow(*best_);
    const double from_origin = gauge_.steps_from(*origin_);
    double from_last = best_ ? gauge_.steps_from(*best_) : from_origin;
    if (from_origin < from_last && frame.seconds < group_.settled_seconds) {
      best_.reset();
      from_last = steps_before_ = from_origin;
    }

    // In a fast pass the next frame may overshoot by more than this one falls short.
    const double pace = from_last - std::exchange(steps_before_, from_last);
    if (reading == Reading::kBlank) return Verdict::kDrop;
    if (from_last >= 1 - slack_ || from_last + pace / 2 >= 1) {
      if (best_) origin_ = best_;
      return begin_group(frame, {.nearest = std::min(from_last, 1 - slack_),
                                 .furthest = std::max(from_last, 1 + slack_),
                                 .settled_seconds = frame.seconds + kLongestExcursionSeconds});
    }
    const bool competes = prefers_sharpest_ && best_ && from_origin >= group_.nearest &&
                          from_origin <= group_.furthest;
    if (!competes || frame.sharpness <= best_sharpness_) return Verdict::kDrop;
    hold(frame);
    return Verdict::kBest;
  }

  bool finish() override {
    gauge_.finish();
    return best_.has_value();
  }

 private:
  /// The frames that compete for one place, by their steps from the origin.
  struct Group {
    double nearest = 0;
    double furthest = 0;
    double settled_seconds = 0;  ///< until then, a return toward the origin calls the group off
  };

  Verdict begin_scene(const FrameInfo& frame) {
    origin_ = gauge_.mark();
    return begin_group(frame, {.furthest = 2 * slack_, .settled_seconds = frame.seconds});
  }

  Verdict begin_group(const FrameInfo& frame, Group group) {
    const Verdict verdict = best_ ? Verdict::kNewGroup : Verdict::kBest;
    group_ = group;
    hold(frame);
    return verdict;
  }

  void hold(const FrameInfo& frame) {
    best_ = gauge_.mark();
    best_sharpness_ = frame.sharpness.value();
    steps_before_ = 0;
  }

  Gauge gauge_;
  bool prefers_sharpest_;
  double slack_;
  Group group_;
  /// The frame that was last kept, or else the scene's first.
  std::optional<typename Gauge::Mark> origin_;
  /// The frame that the executor holds; empty if that one is not to be kept.
  std::optional<typename Gauge::Mark> best_;
  double best_sharpness_ = 0;
  double steps_before_ = 0;  ///< of the frame before, from the best or else from the origin
};

}  // namespace

std::unique_ptr<Operator> select_by_distance(const StageSetup& setup, double metres,
                                             Preference preference) {
  if (!setup.positions.may_exist()) throw UsageError(kNoPositions);
  return std::make_unique<SpacedSelector<DistanceGauge>>(
      setup.input(), DistanceGauge(setup.positions, metres), preference);
}

std::unique_ptr<Operator> select_by_overlap(const StageSetup& setup, double share,
                                            Preference preference) {
  return std::make_unique<SpacedSelector<OverlapGauge>>(
      setup.input(), OverlapGauge(setup.input(), share, setup.positions.input_name), preference);
}

}  // namespace framepipe::stages
