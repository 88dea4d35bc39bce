#include <gmock/gmock.h>

#include <cmath>

#include "tests/stages/camera.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class CameraMotions : public StageTest {
 protected:
  using Kind = CameraMotion::Kind;

  std::vector<CameraMotion> measure(const Clip& clip) {
    std::vector<CameraMotion> motions;
    for (const FrameInfo& info : run("stabilize", {{"smooth", 0.1}}, clip, 3).infos)
      motions.push_back(info.motion.value());
    return motions;
  }

  /// How far the worst corner is from where `truth` puts it.
  static double miss(const CameraMotion& found, const Pose& truth, const FrameFormat& format) {
    EXPECT_EQ(found.kind, Kind::kMeasured);
    return std::abs(found.shift - truth.centre) +
           std::abs(found.turn - truth.turn) * std::hypot(format.width, format.height) / 2;
  }

  double miss_of(const Pose& pose, const FrameFormat& format, const Ground& after) {
    Clip clip{format};
    clip.append(film(ground, {}, format));
    clip.append(film(after, pose, format));
    return miss(measure(clip).at(1), pose, format);
  }

  const Ground ground = rough_ground(1);
  const FrameFormat small = format_of("gray", 192, 108);
};
FRAMEPIPE_ON_BOTH_BACKENDS(CameraMotions);

TEST_P(CameraMotions, AreFoundToATenthOfAPixel) {
  for (const Pose& pose : {Pose{}, Pose{{0.3, -0.4}}, Pose{{-21.5, 9.25}},
                           Pose{{2, 3}, std::polar(1.0, 0.03)}, Pose{{-1, 0}, 1.02}})
    EXPECT_LT(miss_of(pose, small, ground), 0.1) << pose.centre << pose.turn;
}

TEST_P(CameraMotions, AreFoundAtAnyDepthAndShape) {
  FrameFormat anamorphic = small;
  anamorphic.sample_aspect = {4, 3};
  for (const FrameFormat& format :
       {format_of("yuv420p10", 131, 203), format_of("rgb48", 160, 90), anamorphic})
    EXPECT_LT(miss_of({{3.4, -2.2}, std::polar(1.0, 0.01)}, format, ground), 0.1)
        << format.describe();
}

TEST_P(CameraMotions, OfALargeFrameAreInItsOwnPixels) {
  EXPECT_LT(miss_of({{13.4, -2.2}, std::polar(1.0, 0.002)}, format_of("gray", 1100, 200), ground),
            0.1);
}

TEST_P(CameraMotions, AreNotMisledByAChangeOfExposure) {
  const Ground brighter = [&](FramePoint point) { return 1.05 * ground(point) + 12; };
  EXPECT_LT(miss_of({{1.5, 2.5}}, small, brighter), 0.1);
}

TEST_P(CameraMotions, AreFoundInTheFaintPictureOfAThermalCamera) {
  const FrameFormat format = format_of("gray16", 160, 120);
  const Clip clip = film(rough_ground(1, 117, 0.1), format, 2, [](int i) { return Pose{1.7 * i}; });
  EXPECT_LT(miss(measure(clip).at(1), {1.7}, format), 0.1);
}

TEST_P(CameraMotions, TellACutFromABlankFrame) {
  Clip clip{small};
  const Ground blank = [](FramePoint) { return 100; };
  for (const Ground& scene :
       {ground, ground, rough_ground(2), rough_ground(2), blank, blank, ground})
    clip.append(film(scene, shake_at(static_cast<int>(clip.frames.size())), small));
  std::vector<Kind> kinds;
  for (const CameraMotion& motion : measure(clip)) kinds.push_back(motion.kind);
  EXPECT_THAT(kinds, testing::ElementsAre(Kind::kCut, Kind::kMeasured, Kind::kCut, Kind::kMeasured,
                                          Kind::kUnknown, Kind::kUnknown, Kind::kCut));
}

TEST_P(CameraMotions, TakeAFlashForNoCut) {
  Clip clip = film(rough_ground(1, 60, 17), small, 3, shake_at);
  for (double& value : clip.frames[1][0].values) value *= 2;
  const std::vector<CameraMotion> motions = measure(clip);
  EXPECT_NE(motions.at(1).kind, Kind::kCut);
  EXPECT_NE(motions.at(2).kind, Kind::kCut);
}

TEST_P(CameraMotions, StayStillWhileALorryFillsMostOfTheView) {
  const Ground lorry = rough_ground(3);
  Clip clip{small};
  for (int frame = 0; frame <= 40; ++frame) {
    const double front = 3.3 * frame - 96;  // ends at 69% of the width
    clip.append(film([&](FramePoint z) { return z.real() < front ? lorry(z - front) : ground(z); },
                     {}, small));
  }
  const std::vector<CameraMotion> motions = measure(clip);
  for (std::size_t frame = 1; frame < motions.size(); ++frame)
    EXPECT_LT(miss(motions[frame], {}, small), 0.05) << frame;
}

}  // namespace
}  // namespace framepipe::test
