// framepipe's own encoders as an output's codec. Their streams are tested in tests/h26x.

#include <algorithm>
#include <numeric>
#include <sstream>

#include "core/gpu_device.h"
#include "encode/h26x/backend.h"
#include "framepipe/error.h"
#include "tests/encode/sink_fixture.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

using namespace encode;
using ::testing::HasSubstr;

struct Family {
  std::string codec;
  const char* peer;
  const char* pixel_format;
  const char* too_deep;
  const char* description;  ///< by ffprobe, up to the range
};

std::ostream& operator<<(std::ostream& stream, const Family& family) {
  return stream << family.codec;
}

class OwnEncoder : public SinkTest, public ::testing::WithParamInterface<Family> {
 protected:
  struct Refusal {
    const char* pixel_format;
    EncodeSettings settings;
    const char* cause;
    FieldOrder field_order = FieldOrder::kProgressive;
  };

  void SetUp() override {
    if (!h26x::kIsBuilt) GTEST_SKIP() << "built without framepipe's own encoders";
  }

  static std::vector<Refusal> refusals() {
    return {{"yuv422p", {}, "yuv422p"},
            {GetParam().too_deep, {}, GetParam().too_deep},
            {"yuv420p", {}, "interlaced", FieldOrder::kTopFirst},
            {"yuv420p", {.crf = 0}, "lossless"},
            {"yuv420p", {.preset = "faster"}, "veryfast"},
            {"yuv420p", {.options = {{"tune", "grain"}}}, "`options`"}};
  }

  std::unique_ptr<Sink> make_for(Refusal refusal, const std::string& codec) {
    recording.format = picture_format(refusal.pixel_format);
    recording.format.field_order = refusal.field_order;
    refusal.settings.codec = codec;
    check_settings("a.mp4", refusal.settings);
    return make("a.mp4", refusal.settings);
  }

  const std::string own_name = GetParam().codec + "_framepipe";
  const EncodeSettings by_family{.codec = GetParam().codec};
  const EncodeSettings own{.codec = own_name};
};

TEST_P(OwnEncoder, EveryContainerGetsTheFramesTagsAndUnevenTimes) {
  recording.format = picture_format(GetParam().pixel_format, 146, 70);
  recording.format.color = {
      .matrix = 6, .primaries = 5, .transfer = 13, .chroma_location = 2, .full_range = true};
  recording.format.sample_aspect = {4, 3};
  times = {0, 90, 300, 330, 900, 1200, 1230, 1500, 2100, 2130, 2700, 3000};
  for (const std::string name : {"a.mp4", "a.mov", "a.mkv", "a.ts"}) {
    const auto path = write(name, own, 11);
    EXPECT_THAT(
        probe(path,
              "stream=profile,width,height,has_b_frames,sample_aspect_ratio,level,color_range,"
              "color_space,color_transfer,color_primaries,chroma_location"),
        ::testing::StartsWith(std::string(GetParam().description) +
                              ",pc,smpte170m,iec61966-2-1,bt470bg,center"))
        << name;
    const auto x264s = write("x264_" + name, {.codec = "libx264"}, 11);
    const auto since_first = [](const std::filesystem::path& video) {
      std::istringstream rows(probe(video, "frame=pts"));
      std::vector<std::int64_t> ticks;
      for (std::string row; std::getline(rows, row);) ticks.push_back(std::stoll(row));
      std::adjacent_difference(ticks.begin(), ticks.end(), ticks.begin());
      return std::vector(ticks.begin() + 1, ticks.end());
    };
    EXPECT_EQ(since_first(path), since_first(x264s)) << name;
    const auto exact = write("exact_" + name + ".mkv", {.codec = "ffv1"}, 11);
    EXPECT_LT(mean_error(decode_raw(path, "yuvj420p"), decode_raw(exact, "yuvj420p")), 2) << name;
  }
  EXPECT_EQ(probe(folder / "a.mp4", "stream=start_time"), "0.000000");
  EXPECT_EQ(probe(folder / "a.mkv", "format=duration"), "1.000000");
}

TEST_P(OwnEncoder, CaptionsStayWithTheirFrame) {
  const std::shared_ptr<AVFrame> properties = av::make_frame();
  const std::string captions = "\xfcHi\xfc!!";
  std::ranges::copy(
      captions,
      av_frame_new_side_data(properties.get(), AV_FRAME_DATA_A53_CC, captions.size())->data);
  std::vector<FrameInfo> frames(6);
  for (int i = 0; i < 6; ++i) frames[i] = {.pts = 100 * i, .duration = 100};
  frames[2].side_data = properties;
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  const Batch batch = allocate_batch(recording.format, frames, MemorySpace::kHost, pool, 6);
  for (int plane = 0; plane < 3; ++plane)
    std::fill_n(batch.planes[plane].data, 6 * batch.planes[plane].frame_stride, std::byte{128});
  const auto sink = make("a.mp4", own);
  sink->open();
  deliver(*sink, batch);
  finish(*sink);

  const std::string shown =
      ffprobe({"-show_entries", "frame=pts_time:frame_side_data=side_data_type", "-of", "compact",
               folder / "a.mp4"});
  const std::size_t found = shown.find("Closed Captions");
  EXPECT_GT(found, shown.find("0.066667"));
  EXPECT_LT(found, shown.find("0.100000"));
  EXPECT_EQ(found, shown.rfind("Closed Captions"));
  EXPECT_THAT(read_file(folder / "a.mp4"), HasSubstr(captions));
}

TEST_P(OwnEncoder, ByNameItRefusesWithTheCause) {
  for (const Refusal& refusal : refusals()) {
    EXPECT_THAT([&] { make_for(refusal, own_name); },
                ::testing::ThrowsMessage<UsageError>(HasSubstr(refusal.cause)));
  }
}

TEST_P(OwnEncoder, IsNotTheCpusDefault) {
  EXPECT_EQ(make("a.mp4", by_family)->encoder_name(), GetParam().peer);
}

TEST_P(OwnEncoder, IsTheDefaultOnAGpuWithNoNvencForWhatItCanServe) {
  FRAMEPIPE_NEED_GPU();
  GpuTraits gpu = find_gpu(0);
  gpu.compute_capability = 80;
  device = open_cuda_device(gpu);
  EXPECT_EQ(make("a.mp4", by_family)->encoder_name(), own_name);
  EXPECT_EQ(make("a.mp4", by_family)->space(), MemorySpace::kDevice);
  EXPECT_LT(mean_error(decode_raw(write("a.mp4", by_family, 13), "yuv420p"),
                       raw_pattern(recording.format, 13)),
            2);
  for (const Refusal& refusal : refusals()) {
    const std::unique_ptr<Sink> sink = make_for(refusal, GetParam().codec);
    EXPECT_EQ(sink->encoder_name(), GetParam().peer);
    EXPECT_EQ(sink->skipped_encoders().back().name, own_name);
    EXPECT_THAT(sink->skipped_encoders().back().reason, HasSubstr(refusal.cause));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, OwnEncoder,
                         ::testing::Values(Family{"h264", "libx264", "yuv420p", "yuv420p10",
                                                  "High,146,70,3,4:3,11"},
                                           Family{"hevc", "libx265", "yuv420p10", "yuv420p12",
                                                  "Main 10,146,70,3,4:3,60"}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace framepipe::test
