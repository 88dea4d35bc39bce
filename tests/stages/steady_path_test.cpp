#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/stabilize/path.h"
#include "tests/stages/camera.h"

namespace framepipe::test {
namespace {

class SteadyPaths : public testing::Test {
 protected:
  static constexpr double kZoom = 1.14;

  void move_camera(int frames, const std::function<Pose(int)>& pose_at) {
    for (int frame = 0; frame < frames; ++frame) {
      const Pose pose = pose_at(frame);
      kernels::PathStep& step = steps.emplace_back();
      if (frame > 0) {
        const Pose& last = poses.back();
        step.motion = {CameraMotion::Kind::kMeasured, pose.turn / last.turn,
                       (pose.centre - last.centre) / last.turn};
      }
      poses.push_back(pose);
    }
  }

  std::vector<kernels::SteadyView> views() const {
    kernels::SteadyPath path(format, kZoom, 10);
    std::vector<kernels::SteadyView> result;
    result.reserve(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i)
      result.push_back(
          path.next(std::span(steps).subspan(i, std::min<std::size_t>(31, steps.size() - i))));
    return result;
  }

  /// The greatest acceleration over the ground of the steady picture's right edge.
  double worst_jolt() const {
    std::vector<FramePoint> track;
    for (const kernels::SteadyView& view : views()) {
      const Pose& pose = poses[track.size()];
      track.push_back(pose.centre + pose.turn * (view.centre + std::polar(320.0, view.roll)));
    }
    double worst = 0;
    for (std::size_t i = 2; i < track.size(); ++i)
      worst = std::max(worst, std::abs(track[i] - 2.0 * track[i - 1] + track[i - 2]));
    return worst;
  }

  FrameFormat format = format_of("gray", 640, 360);
  std::vector<Pose> poses;
  std::vector<kernels::PathStep> steps;
};

TEST_F(SteadyPaths, FollowAPanAndATurnWithNoLag) {
  move_camera(60, [](int i) {
    return Pose{FramePoint(15, -4) * (1.0 * i), std::polar(1.0, 0.02 * i)};
  });
  for (const kernels::SteadyView& view : views()) {
    EXPECT_LT(std::abs(view.centre), 1e-3);
    EXPECT_LT(std::abs(view.roll), 1e-6);
  }
}

TEST_F(SteadyPaths, TakeTheShakeOutOfAPan) {
  move_camera(90, [](int i) { return Pose{shake_at(i).centre + 8.0 * i, shake_at(i).turn}; });
  EXPECT_LT(worst_jolt(), 0.05);  // from about 10
}

TEST_F(SteadyPaths, EaseIntoASuddenPan) {
  move_camera(100, [](int i) { return Pose{20.0 * std::max(i - 50, 0)}; });
  EXPECT_LT(worst_jolt(), 4);  // from 20
}

TEST_F(SteadyPaths, NeverShowAnEdge) {
  reference::Random random(1);
  for (const FrameFormat& shape : {format, format_of("gray", 100, 900), format_of("gray", 1, 1)}) {
    format = shape;
    move_camera(60, [&](int) {
      return Pose{{random.real(-99, 99), random.real(-99, 99)},
                  std::polar(1.0, random.real(-1, 1))};
    });
    for (const kernels::SteadyView& view : views()) {
      for (int i = 0; i < 4; ++i) {
        const FramePoint corner((i % 2 - 0.5) * format.width, (i < 2 ? -0.5 : 0.5) * format.height);
        const FramePoint seen = view.centre + std::polar(1 / kZoom, view.roll) * corner;
        ASSERT_LE(std::abs(seen.real()), format.width / 2.0);
        ASSERT_LE(std::abs(seen.imag()), format.height / 2.0);
      }
    }
  }
}

TEST_F(SteadyPaths, StartAfreshAtACut) {
  move_camera(20, [](int) { return Pose{}; });
  move_camera(20, [](int i) { return Pose{5.0 * shake_at(i).centre}; });
  move_camera(20, [](int i) { return Pose{9.0 * i}; });
  const std::vector<kernels::SteadyView> found = views();
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(std::abs(found[i].centre), 0);
    EXPECT_LT(std::abs(found[40 + i].centre), 1e-3);
  }
}

TEST_F(SteadyPaths, GoOnThroughFramesThatCannotBeFollowed) {
  using Kind = CameraMotion::Kind;
  // A flash, a blank frame and several of them, while the view still lags behind a pan.
  for (const std::vector<Kind>& gap :
       {std::vector{Kind::kCut, Kind::kCut},
        {Kind::kUnknown, Kind::kCut},
        {Kind::kUnknown, Kind::kUnknown, Kind::kUnknown, Kind::kCut}}) {
    steps.clear();
    poses.clear();
    move_camera(70, [](int i) { return Pose{8.0 * std::max(i - 25, 0)}; });
    for (std::size_t i = 0; i < gap.size(); ++i) steps[29 + i].motion = {gap[i]};
    const std::vector<kernels::SteadyView> found = views();
    ASSERT_GT(std::abs(found[28].centre), 5);
    for (int i = 20; i < 40; ++i)
      EXPECT_LT(std::abs(found[i].centre - found[i - 1].centre), 6) << i;
    EXPECT_LT(worst_jolt(), 4);
  }
}

TEST_F(SteadyPaths, ComeBackToTheMiddleInALongGap) {
  move_camera(200, [](int i) { return Pose{i == 29 ? 12.0 : 0.0}; });
  for (int i = 30; i < 200; ++i) steps[i].motion = {CameraMotion::Kind::kUnknown};
  EXPECT_LT(std::abs(views().back().centre), 0.1);
}

TEST_F(SteadyPaths, TakeADroppedFrameForTimeAndNotForShake) {
  move_camera(40, [](int i) { return Pose{10.0 * (i < 20 ? i : i + 2)}; });
  steps[20].duration = 3;
  for (const kernels::SteadyView& view : views()) EXPECT_LT(std::abs(view.centre), 1e-3);
}

}  // namespace
}  // namespace framepipe::test
