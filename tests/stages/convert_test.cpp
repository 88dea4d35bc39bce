#include "stages/common/conversions.h"

#include <gmock/gmock.h>

#include "kernels/convert/samples.h"
#include "tests/reference/color.h"
#include "tests/reference/geometry.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

using namespace stages;

class Convert : public StageTest {
 protected:
  Clip convert(Clip clip, const FrameFormat& to) {
    for (const Conversion& step : plan_conversions(clip.format, to))
      clip = run(*step.op, {clip}).front();
    return clip;
  }

  static std::vector<std::string_view> step_names(const FrameFormat& from, const FrameFormat& to) {
    std::vector<std::string_view> names;
    for (const Conversion& step : plan_conversions(from, to)) names.push_back(step.name);
    return names;
  }

  void for_each_layout(const std::function<void(const Clip&, const FrameFormat&)>& body) {
    for (const std::string name :
         {"nv12", "p010", "p016", "rgb24", "rgb48", "rgba", "ya16", "gray"}) {
      for (const int width : {1, 7, 64, 301}) {
        const Clip planar = make_clip(format_of(name, width, 5));
        FrameFormat format = planar.format;
        format.layout = format.model == ColorModel::kYuv ? Layout::kSemiPlanar : Layout::kPacked;
        body(planar, format);
      }
    }
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Convert);

Picture interleaved(const Picture& planes, const FrameFormat& format) {
  const bool is_packed = format.layout == Layout::kPacked;
  const int scale = is_packed || format.depth == 8 ? 1 : 1 << (16 - format.depth);
  const auto weave = [&](int first, int count) {
    return reference::generate(
        planes[first].width * count, planes[first].height,
        [&](int x, int y) { return scale * planes[first + x % count].at(x / count, y); });
  };
  if (is_packed) return {weave(0, static_cast<int>(planes.size()))};
  return {weave(0, 1), weave(1, 2)};
}

TEST_P(Convert, ChangesAnyColourFormatToAnyOther) {
  for_each_format([&](const Clip& input) {
    for (const char* name :
         {"yuv420p", "yuv422p10", "yuva444p16", "yuv410p", "gray12", "rgb24", "rgba64"}) {
      FrameFormat to = format_of(name, input.format.width, input.format.height);
      to.color.full_range |= random().between(0, 1) == 0;
      to.color.matrix = random().one_of({1, 2, 6, 9});
      to.color.chroma_location = random().between(0, 3);
      SCOPED_TRACE(testing::Message() << "to matrix " << to.color.matrix << ", chroma location "
                                      << to.color.chroma_location);
      expect_frames(convert(input, to), input, kRounding, [&](const Picture& picture) {
        return reference::recolored(picture, input.format, to);
      });
    }
  });
}

TEST_P(Convert, GivesJpegItsOwnRedFromVideoOfAGuessedMatrix) {
  // Red is (63, 102, 240) in limited-range BT.709 and (81, 90, 240) in BT.601.
  for (const bool is_hd : {true, false}) {
    const int width = is_hd ? 1280 : 720;
    Clip video{format_of("yuv420p", width, 2)};
    video.append({Image(width, 2, is_hd ? 63 : 81), Image(width / 2, 1, is_hd ? 102 : 90),
                  Image(width / 2, 1, 240)});
    FrameFormat jpeg = video.format;
    jpeg.color = {.matrix = ColorTags::kBt601, .full_range = true};
    expect_frames(convert(video, jpeg), video, 1, [&](const Picture&) {
      return Picture{Image(width, 2, 76), Image(width / 2, 1, 85), Image(width / 2, 1, 255)};
    });
  }
}

TEST_P(Convert, RoundsTiesToEven) {
  Clip deep{format_of("gray10", 1024, 1)};
  deep.append({reference::generate(1024, 1, [](int x, int) { return x; })});
  expect_frames(convert(deep, format_of("gray", 1024, 1)), deep, 0, [](const Picture&) {
    return Picture{
        saturated(rounded(reference::generate(1024, 1, [](int x, int) { return x / 4.0; })), 255)};
  });
}

TEST_P(Convert, TurnsUprightAndPads) {
  for_each_format([&](Clip input) {
    input.format.orientation = {random().between(0, 3), random().between(0, 1) == 1};
    const Orientation orientation = input.format.orientation;
    SCOPED_TRACE(testing::Message()
                 << orientation.quarter_turns << " turns, mirrored " << orientation.mirrored);
    FrameFormat to = input.format;
    to.orientation = {};
    if (orientation.swaps_axes()) {
      std::swap(to.width, to.height);
      std::swap(to.chroma_shift_x, to.chroma_shift_y);
    }
    to.width += random().one_of({0, 1, 40});
    to.height += random().one_of({0, 1, 9});
    expect_frames(convert(input, to), input, 0, [&](Picture picture) {
      for (int plane = 0; plane < to.plane_count(); ++plane) {
        const Image upright = reference::shown(picture[plane], orientation);
        picture[plane] =
            reference::generate(to.plane_shape(plane).width, to.plane_shape(plane).height,
                                [&](int x, int y) { return reference::nearest(upright, x, y); });
      }
      return picture;
    });
  });
}

TEST_P(Convert, DrawsCoefficients) {
  for (const int levels : {0, 1, 3}) {
    Clip input = make_clip(format_of("yuv420p10", 301, 21));
    input.format.coefficients = {
        .planes = levels == 1 ? 1 : 3, .wavelet_levels = levels, .gain = 3};
    const int planes = input.format.coefficients->planes;
    for (Picture& picture : input.frames) {
      for (int plane = 0; plane < planes; ++plane) {
        for (double& value : picture[plane].values) value = value * 1.25 - 230;
      }
      picture[0].values.back() = -1e30F;
      picture[0].values.front() = 1e30F;
    }
    expect_frames(convert(input, drawn(input.format)), input, 0, [&](Picture picture) {
      for (int plane = 0; plane < planes; ++plane) {
        const Image image = picture[plane];
        const auto draw = [&](int x, int y) {
          const bool is_low = levels > 0 && x << levels < image.width && y << levels < image.height;
          return is_low ? image.at(x, y) : 512 + 3 * image.at(x, y);
        };
        picture[plane] =
            rounded(saturated(reference::generate(image.width, image.height, draw), 1023));
      }
      return picture;
    });
  }
}

TEST_P(Convert, Interleaves) {
  for_each_layout([&](const Clip& planar, const FrameFormat& format) {
    expect_frames(convert(planar, format), planar, 0,
                  [&](const Picture& picture) { return interleaved(picture, format); });
  });
}

TEST_P(Convert, InterleavesCoefficientsAsTheyAre) {
  for (const char* name : {"rgb24", "rgba64"}) {
    const Clip planar = run("dwt", {}, make_clip(format_of(name, 45, 6)));
    FrameFormat packed = planar.format;
    packed.layout = Layout::kPacked;
    expect_frames(convert(planar, packed), planar, 0,
                  [&](const Picture& picture) { return interleaved(picture, packed); });
  }
}

TEST_P(Convert, GathersInterleavedRowsAtAnyAlignment) {
  for_each_layout([&](const Clip& planar, const FrameFormat& format) {
    Clip woven{format};
    for (const Picture& picture : planar.frames) woven.append(interleaved(picture, format));
    const Batch aligned = upload(woven);
    Batch tight = aligned;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const PlaneShape shape = format.plane_shape(plane);
      const Buffer memory = poisoned(packed_at(nullptr, shape, 1).frame_stride * tight.size() + 2);
      tight.planes[plane] = packed_at(memory.get() + 2, shape, tight.size());
      tight.storage[plane] = memory;
    }
    stream().copy_batch(aligned, tight);
    for (const Batch& source : {aligned, tight}) {
      const Batch target = poisoned_batch(planar.format, planar.infos);
      kernels::gather_frames(stream(), source, target);
      expect_frames(download(target), planar, 0, std::identity());
    }
  });
}

TEST_P(Convert, PlansOnlyTheStepsThatChangeSamples) {
  FrameFormat from = format_of("yuv420p", 15, 9);
  FrameFormat to = from;
  to.color = {.matrix = 5, .primaries = 1, .transfer = 1, .chroma_location = 2};
  EXPECT_THAT(step_names(from, to), testing::IsEmpty());

  from.coefficients = {.planes = 3, .wavelet_levels = 1};
  EXPECT_THAT(step_names(from, from), testing::IsEmpty());
  to = format_of("p010", 16, 10);
  to.layout = Layout::kSemiPlanar;
  EXPECT_THAT(step_names(from, to), testing::ElementsAre("draw", "color", "pad", "pack"));

  const auto steps = plan_conversions(drawn(from), format_of("yuv444p", 15, 9));
  EXPECT_EQ(steps.at(0).op->outputs().at(0).shared_planes, 0b1U);
}

TEST_P(Convert, FormatStageTagsWhatItMakes) {
  Clip video = make_clip(format_of("yuv420p10", 33, 7));
  video.format.color = {.matrix = 9, .primaries = 9};
  const Clip rgb = run("format", {{"pixel_format", "rgb24"}}, video);
  EXPECT_EQ(rgb.format.color, (ColorTags{.matrix = 0, .primaries = 9, .full_range = true}));
  expect_frames(rgb, video, kRounding, [&](const Picture& picture) {
    return reference::recolored(picture, video.format, format_of("rgb24", 33, 7));
  });
  EXPECT_EQ(run("format", {{"pixel_format", "yuv420p10le"}}, rgb).format, video.format);
  EXPECT_TRUE(run("format", {{"pixel_format", "YUVJ422P"}}, video).format.color.full_range);
  expect_refused("format", {{"pixel_format", "yuv421p"}}, video.format, "'yuv421p' is not known");
}

TEST_P(Convert, GrayStageKeepsLumaAndAlpha) {
  for_each_format([&](const Clip& input) {
    const auto op = create("gray", {}, {input.format});
    const Clip gray = run(*op, {input}).front();
    EXPECT_EQ(gray.format.plane_count(), input.format.has_alpha ? 2 : 1);
    EXPECT_EQ(op->outputs()[0].shared_planes[0], input.format.model != ColorModel::kRgb);
    expect_frames(gray, input, kRounding, [&](const Picture& picture) {
      return reference::recolored(picture, input.format, gray.format);
    });
  });
}

}  // namespace
}  // namespace framepipe::test
