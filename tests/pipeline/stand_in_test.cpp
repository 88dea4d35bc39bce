// How encoders that do not fit in memory give way, and how a summary tells of those passed over.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "encode/sinks/file_sink.h"
#include "framepipe/error.h"
#include "pipeline/command/results.h"
#include "pipeline/plan.h"
#include "pipeline/run.h"
#include "pipeline/stats.h"
#include "tests/support/files.h"
#include "tests/support/log_capture.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

using namespace encode;
using namespace pipeline;

/// Needs 1 MiB for each column, and wants its frames in another layout than x264 does.
class HungryEncoder final : public Encoder {
 public:
  explicit HungryEncoder(const EncoderRequest& request)
      : Encoder("hungry", AV_CODEC_ID_H264, semi_planar(request), MemorySpace::kHost) {}

  MemoryDemand memory_demand() const override {
    const MemoryAmount amount{.host = static_cast<std::size_t>(format().width) << 20};
    return {amount, amount};
  }

 private:
  static EncoderRequest semi_planar(EncoderRequest request) {
    request.format.layout = Layout::kSemiPlanar;
    return request;
  }

  void encode_frames(const Batch& /*batch*/, std::int64_t /*first_number*/,
                     const av::PacketConsumer& /*consume*/) override {
    ADD_FAILURE() << "a plan with this encoder is not to be run";
  }
};

class StandIns : public testing::Test {
 protected:
  StandIns() {
    ffmpeg({"-f", "lavfi", "-i", "testsrc2=s=256x64:r=10:d=1", "-pix_fmt", "yuv420p",
            folder / "in.y4m"});
    input = decode::open_input({folder / "in.y4m"});
  }

  /// Two outputs, whose stand-ins need 128 and 256 MiB.
  std::unique_ptr<Plan> plan_within(const std::string& max_memory,
                                    const std::string& codec = "h264") {
    config = parse_config("backend: cpu\nmax_memory: " + max_memory +
                              "\nchain: []\noutputs:\n"
                              "- {path: a.mp4, crf: 0, chain: [{resize: {width: 128}}]}\n"
                              "- {path: b.mp4, crf: 0}\n",
                          {"job.yaml"});
    for (OutputConfig& output : config.outputs) output.encoding.codec = codec;
    workers = open_workers(config.settings);
    const std::vector<Target> targets{{0, 0, folder / "a.mp4"}, {1, 0, folder / "b.mp4"}};
    return std::make_unique<Plan>(
        config, *input, targets, workers.front(),
        [this](const SinkSetup& setup, int /*level*/) { return make_video_sink(setup, table); });
  }

  static std::vector<std::string> encoders_of(const Plan& plan) {
    return {plan.outputs()[0].sink->encoder_name(), plan.outputs()[1].sink->encoder_name()};
  }

  const std::array<EncoderBackend, 2> table{
      EncoderBackend{
          .name = "hungry",
          .codec = AV_CODEC_ID_H264,
          .formats = {{.chroma_shift_x = 1, .chroma_shift_y = 1}},
          .stand_in_obstacle = [](const EncoderRequest& /*request*/,
                                  const Device& /*device*/) { return Obstacle(); },
          .open = [](const EncoderRequest& request,
                     Device& /*device*/) { return std::make_unique<HungryEncoder>(request); }},
      ffmpeg_backend("libx264")};
  LogCapture log;
  TempFolder folder;
  std::unique_ptr<decode::Input> input;
  Config config;
  std::vector<Worker> workers;
};

TEST_F(StandIns, GiveWayLargestFirstAndOnlyAsNeeded) {
  EXPECT_THAT(encoders_of(*plan_within("512MiB")), testing::ElementsAre("hungry", "hungry"));
  EXPECT_THAT(encoders_of(*plan_within("320MiB")), testing::ElementsAre("hungry", "libx264"));
  EXPECT_THAT(encoders_of(*plan_within("64MiB")), testing::ElementsAre("libx264", "libx264"));
}

TEST_F(StandIns, LeaveAPlanThatRunsAndSaysWhy) {
  const auto plan = plan_within("64MiB");
  EXPECT_EQ(plan->outputs()[1].sink->skipped_encoders().at(0).reason,
            "it does not fit in --max-memory");
  EXPECT_LE(plan->memory().host, std::size_t{64} << 20);
  plan->reserve_memory();
  EXPECT_EQ(plan->run({}, {}, [](const BatchRecord& /*record*/) {}).frames, 10);
  const auto frames_of = [&](const char* name) {
    return ffmpeg({"-i", folder / name, "-f", "rawvideo", "-"});
  };
  EXPECT_TRUE(frames_of("b.mp4") == frames_of("in.y4m"));
}

TEST_F(StandIns, DoNotGiveWayIfNamed) {
  EXPECT_THAT([&] { plan_within("64MiB", "hungry"); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("needs 384 MiB")));
}

TEST_F(StandIns, ThatWerePassedOverAreInTheSummaryUnlessThatIsRoutine) {
  const RunOptions options{.inputs = {folder / "in.y4m"}, .output_folder = folder / "out"};
  Summary summary =
      framepipe::pipeline::Run(parse_config("backend: cpu\nchain: []", {"job.yaml"}), options)
          .execute({}, {})
          .at(0);
  SkippedEncoder& skipped = summary.outputs.at(0).skipped_encoders.at(0);
  EXPECT_EQ(skipped.name, "h264_nvenc");
  EXPECT_THAT(summary_json(summary), testing::Not(testing::HasSubstr("nvenc")));

  EXPECT_THAT(format_table(summary_rows(summary)), testing::Not(testing::HasSubstr("nvenc")));

  skipped = {"h264_nvenc", "no session is left"};
  EXPECT_THAT(format_table(summary_rows(summary)),
              testing::HasSubstr("not h264_nvenc: no session is left"));
  EXPECT_THAT(summary_json(summary),
              testing::HasSubstr(
                  R"("skipped_encoders":[{"name":"h264_nvenc","reason":"no session is left"}])"));
}

}  // namespace
}  // namespace framepipe::test
