#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/geo_position.h"
#include "tests/reference/filters.h"
#include "tests/stages/camera.h"
#include "tests/stages/stage_fixture.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;
using testing::SizeIs;

class SpacedSelect : public StageTest {
 protected:
  using Indices = std::vector<std::int64_t>;

  /// The frames that are kept, which must be the same, and unchanged, at any batch size.
  Indices kept(const Clip& clip, const Settings& settings) {
    std::vector<Indices> tries;
    for (const int batch_frames : {1, 7, 200}) {
      const Clip output = run("select", settings, clip, batch_frames);
      Indices& indices = tries.emplace_back();
      for (std::size_t i = 0; i < output.infos.size(); ++i) {
        indices.push_back(output.infos[i].index);
        EXPECT_TRUE(output.infos[i].sharpness.has_value());
        EXPECT_EQ(output.frames[i][0].values, clip.frames.at(indices.back())[0].values);
      }
    }
    EXPECT_THAT(tries, Each(tries.front()));
    return tries.front();
  }

  static void blur_all_but(const Indices& sharp, Clip& clip) {
    const std::vector<double> weights = reference::gaussian_weights(1);
    const kernels::SeparableSpec blur{{{clip.format.width, clip.format.height}},
                                      {{weights, weights}}};
    for (std::int64_t frame = 0; frame < std::ssize(clip.frames); ++frame) {
      Image& luma = clip.frames[frame][0];
      if (std::count(sharp.begin(), sharp.end(), frame) == 0)
        luma = rounded(reference::separable(blur, luma).front());
    }
  }

  const Ground ground = rough_ground(1);
  const Ground blank = [](FramePoint) { return 16; };
};

class SelectByOverlap : public SpacedSelect {
 protected:
  using Path = std::function<Pose(int frame)>;

  /// A camera that is tilted forward sees more ground at the top than at the bottom.
  FramePoint to_ground(const Pose& pose, FramePoint point) const {
    return pose.centre + pose.turn * point / (1 + tilt * point.imag());
  }

  FramePoint from_ground(const Pose& pose, FramePoint place) const {
    const FramePoint level = (place - pose.centre) / pose.turn;
    return level / (1 - tilt * level.imag());
  }

  Clip fly(int frames, const Path& path) const {
    Clip clip{format};
    for (int frame = 0; frame < frames; ++frame) {
      const Pose pose = path(frame);
      clip.append(
          film([&](FramePoint point) { return ground(to_ground(pose, point)); }, {}, format));
    }
    return clip;
  }

  /// The share of the pixels at `from` whose ground is seen from `to`.
  double true_share(const Pose& from, const Pose& to) const {
    const FramePoint corner(format.width * format.pixel_aspect() / 2, format.height / 2.0);
    int seen = 0;
    for (int y = 0; y < format.height; ++y) {
      for (int x = 0; x < format.width; ++x) {
        const FramePoint point = FramePoint((x + 0.5) * format.pixel_aspect(), y + 0.5) - corner;
        const FramePoint there = from_ground(to, to_ground(from, point));
        if (std::abs(there.real()) < corner.real() && std::abs(there.imag()) < corner.imag())
          ++seen;
      }
    }
    return 1.0 * seen / (format.width * format.height);
  }

  /// Of each kept frame in the next, and of the next in it.
  std::vector<double> true_overlaps(int frames, const Path& path, double overlap = 0.8) {
    const Indices indices = kept(fly(frames, path), {{"overlap", overlap}});
    std::vector<double> shares;
    for (std::size_t i = 1; i < indices.size(); ++i) {
      const Pose earlier = path(static_cast<int>(indices[i - 1]));
      const Pose later = path(static_cast<int>(indices[i]));
      shares.insert(shares.end(), {true_share(earlier, later), true_share(later, earlier)});
    }
    return shares;
  }

  /// Distances are pixels a frame, and the yaw is radians a frame.
  static Path shaky(FramePoint velocity, double yaw) {
    return [=](int frame) {
      const Pose shake = shake_at(frame);
      return Pose{1.0 * frame * velocity + 0.5 * shake.centre,
                  std::polar(1.0, yaw * frame) * shake.turn};
    };
  }

  FrameFormat format = format_of("gray", 192, 108);
  double tilt = 0;
};
FRAMEPIPE_ON_BOTH_BACKENDS(SelectByOverlap);

TEST_P(SelectByOverlap, KeepsOneFrameOfAShakyHover) {
  const Path gusty = [](int frame) {
    Pose pose = shake_at(frame);
    if (frame >= 30 && frame < 50) pose.centre += FramePoint(0, 2.5 * (10 - std::abs(frame - 40)));
    return pose;
  };
  EXPECT_THAT(kept(fly(90, shake_at), {{"overlap", 0.8}}), SizeIs(1));
  EXPECT_THAT(kept(fly(90, gusty), {{"overlap", 0.8}}), SizeIs(1));
}

TEST_P(SelectByOverlap, HoldsForATiltedCameraThatFliesForwardOrbitsOrRaces) {
  tilt = 0.002;
  for (const Path& path : {shaky({0, -1}, 0), shaky({1.2, 0}, 0.006), shaky({0.7, -2.6}, 0.012)}) {
    EXPECT_THAT(true_overlaps(90, path), AllOf(SizeIs(Ge(4)), Each(AllOf(Ge(0.7), Le(0.9)))));
  }
}

TEST_P(SelectByOverlap, IsWhatWasAskedForAtAnySpeedAndShapeOfPixel) {
  format.sample_aspect = {4, 3};
  const Path speeding_up = [](int frame) {
    return Pose{0.05 * frame * frame * FramePoint(1, 0.3)};
  };
  for (const double overlap : {0.5, 0.7, 0.9}) {
    const double slack = 0.15 * (1 - overlap) + 0.01;
    EXPECT_THAT(true_overlaps(70, speeding_up, overlap),
                AllOf(SizeIs(Ge(2)), Each(testing::DoubleNear(overlap, slack))));
  }
}

TEST_P(SelectByOverlap, CountsATurnOnTheSpotAndAClimb) {
  EXPECT_THAT(true_overlaps(60, shaky(0, 0.03)),
              AllOf(SizeIs(Ge(4)), Each(AllOf(Ge(0.7), Le(0.9)))));
  const std::vector<double> shares = true_overlaps(60, [](int frame) {
    return Pose{0, std::pow(1.008, frame)};
  });
  ASSERT_THAT(shares, SizeIs(Ge(4)));
  for (std::size_t later = 1; later < shares.size(); later += 2)
    EXPECT_THAT(shares[later], AllOf(Ge(0.7), Le(0.8)));
}

TEST_P(SelectByOverlap, PrefersTheSharpestNearbyOrElseTakesTheFirst) {
  // A step is a fifth of the width, and so 20 frames.
  Clip clip = fly(70, [](int frame) { return Pose{1.92 * frame}; });
  blur_all_but({3, 12, 21, 33, 43, 61}, clip);
  EXPECT_THAT(kept(clip, {{"overlap", 0.8}}), ElementsAre(3, 21, 43, 61));
  EXPECT_THAT(kept(clip, {{"overlap", 0.8}, {"by", "first"}}), ElementsAre(0, 20, 40, 60));
}

TEST_P(SelectByOverlap, StartsAfreshAtACutAndKeepsNoBlankFrame) {
  Clip clip{format};
  for (const Ground& scene : {blank, ground, rough_ground(2), blank}) {
    for (int frame = 0; frame < 5; ++frame) clip.append(film(scene, shake_at(frame), format));
  }
  EXPECT_THAT(kept(clip, {{"overlap", 0.8}}),
              ElementsAre(AllOf(Ge(5), Le(9)), AllOf(Ge(10), Le(14))));
}

TEST_P(SelectByOverlap, KeepsItsPaceOverFaintGroundAndSaysSo) {
  // A step is 10 frames. The haze thickens to the middle of the clip, and then clears.
  Clip clip{format};
  for (int frame = 0; frame < 150; ++frame) {
    const double contrast = std::pow(0.9, std::clamp(55 - std::abs(frame - 75), 0, 38));
    clip.append(film([&](FramePoint point) { return 128 + contrast * (ground(point) - 128); },
                     Pose{3.84 * frame}, format));
  }
  const LogCapture log;
  const Indices indices = kept(clip, {{"overlap", 0.8}, {"by", "first"}});
  EXPECT_THAT(log.text, testing::HasSubstr("could not measure"));
  ASSERT_THAT(indices, SizeIs(Ge(14)));
  for (std::size_t i = 1; i < indices.size(); ++i)
    EXPECT_THAT(indices[i] - indices[i - 1], AllOf(Ge(9), Le(11))) << indices[i];
}

TEST_P(SelectByOverlap, KeepsNothingOfACloudAndSaysWhereItIs) {
  const LogCapture log;
  Clip clip = fly(90, [](int frame) { return Pose{3.84 * frame}; });
  const Settings settings{{"overlap", 0.8}, {"by", "first"}};
  EXPECT_THAT(kept(clip, settings), SizeIs(9));
  EXPECT_EQ(log.text, "");
  for (const int frame : {3, 4}) clip.frames[frame] = film(blank, {}, format);
  for (int frame = 30; frame <= 60; ++frame) clip.frames[frame] = film(blank, {}, format);
  EXPECT_THAT(kept(clip, settings), ElementsAre(0, 5, 15, 25, 61, 71, 81));
  EXPECT_THAT(log.text, AllOf(testing::HasSubstr("overlap of 33 of 90 frames"),
                              testing::HasSubstr("from 1.0 to 2.0 s; select.distance")));
}

TEST_P(SelectByOverlap, NeverComesBackEmpty) {
  EXPECT_THAT(kept(film(blank, format, 5, shake_at), {{"overlap", 0.8}}), ElementsAre(0));
  for_each_format([&](const Clip& clip) {
    const Clip output = run("select", {{"overlap", 0.8}}, clip);
    ASSERT_THAT(output.infos, SizeIs(Ge(1)));
    const FrameInfo& first = output.infos.front();
    EXPECT_EQ(first.sharpness,
              run("select", {{"every", 0.01}}, clip).infos.at(first.index).sharpness);
  });
}

class SelectByDistance : public SpacedSelect {
 protected:
  using Path = std::function<std::optional<GeoPosition>(std::int64_t frame)>;

  /// Metres from a place at 60 degrees north, just west of the 180th meridian.
  static GeoPosition at(double east, double north = 0, std::optional<double> height = 0) {
    return {60 + north / 111'412, std::remainder(179.9998 + east / 55'800, 360), height};
  }

  /// Its frames are all alike.
  Clip fly(int frames, const Path& path) {
    positions() = {"flight.mp4", [] { return true; },
                   [path](const FrameInfo& frame) { return path(frame.index); }};
    return film(ground, format_of("gray", 32, 24), frames, [](int) { return Pose{}; });
  }

  const Settings ten_metres{{"distance", 10.0}};
  const Settings first_at_ten_metres{{"distance", 10.0}, {"by", "first"}};
};
FRAMEPIPE_ON_BOTH_BACKENDS(SelectByDistance);

TEST_P(SelectByDistance, MeasuresEastNorthAndUp) {
  for (const Path& path : std::vector<Path>{[](double i) { return at(0.5 * i); },
                                            [](double i) { return at(0, -0.5 * i); },
                                            [](double i) { return at(0.3 * i, 0, 0.4 * i); }})
    EXPECT_THAT(kept(fly(70, path), first_at_ten_metres), ElementsAre(0, 20, 40, 60));
}

TEST_P(SelectByDistance, TakesALostHeightForNoMove) {
  const Path path = [](std::int64_t i) {
    return at(0, 0, i < 5 ? std::optional(400.0) : std::nullopt);
  };
  EXPECT_THAT(kept(fly(10, path), ten_metres), SizeIs(1));
}

TEST_P(SelectByDistance, PrefersTheSharpestNearby) {
  Clip clip = fly(70, [](double i) { return at(0.5 * i); });
  blur_all_but({3, 12, 21, 33, 43, 61}, clip);
  EXPECT_THAT(kept(clip, ten_metres), ElementsAre(3, 21, 43, 61));
}

TEST_P(SelectByDistance, KeepsOneFrameOfAHoverThroughJitterAndABadFix) {
  const Path path = [](double i) {
    return i >= 40 && i < 46 ? at(80)
                             : at(2 * std::sin(1.3 * i), 2 * std::cos(2.9 * i), std::sin(i));
  };
  EXPECT_THAT(kept(fly(150, path), ten_metres), SizeIs(1));
}

TEST_P(SelectByDistance, KeepsTheFarEndOfATripOutAndBack) {
  const Path path = [](double i) { return at(13 - std::abs(13 - 0.1 * i)); };
  EXPECT_THAT(kept(fly(270, path), first_at_ten_metres), ElementsAre(0, 100, 260));
}

TEST_P(SelectByDistance, TakesTheNearerFixWhenFixesAreFarApart) {
  const Path path = [](std::int64_t i) { return at(8.0 * static_cast<int>(i / 10)); };
  EXPECT_THAT(kept(fly(40, path), ten_metres), ElementsAre(0, 10, 20, 30));
}

TEST_P(SelectByDistance, PassesOverFramesWithNoPositionAndSaysSo) {
  const Path path = [](double i) {
    return i < 5 || (i >= 30 && i < 60) ? std::nullopt : std::optional(at(0.5 * i));
  };
  const LogCapture log;
  EXPECT_THAT(kept(fly(90, path), first_at_ten_metres), ElementsAre(5, 25, 60, 80));
  EXPECT_THAT(log.text, testing::HasSubstr("flight.mp4: select passed over 35 of 90 frames"));
}

TEST_P(SelectByDistance, NeedsPositions) {
  expect_refused("select", ten_metres, format_of("gray", 32, 24), "distance needs positions");
  const Clip clip = fly(3, [](std::int64_t) { return std::nullopt; });
  expect_usage_error([&] { run("select", ten_metres, clip); }, "distance needs positions");
}

}  // namespace
}  // namespace framepipe::test
