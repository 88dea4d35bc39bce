#include "pipeline/run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

/// Grey 16x16 frames, each of one value.
std::string flat_frames(char value, int frames) {
  std::string bytes;
  for (int i = 0; i < frames; ++i) bytes += "FRAME\n" + std::string(256, value);
  return bytes;
}

/// Twelve inputs of different lengths and values, one of them no video.
class ManyInputs : public testing::Test, public RunObserver {
 protected:
  static constexpr int kInputs = 12;
  static constexpr int kBroken = 5;

  std::vector<Summary> run_all(const std::string& settings) {
    RunOptions options{.output_folder = folder / "out"};
    for (int i = 0; i < kInputs; ++i) {
      options.inputs.push_back(folder / (std::to_string(i) + ".y4m"));
      write_file(options.inputs.back(),
                 i == kBroken ? "no video"
                              : "YUV4MPEG2 W16 H16 F30:1 Cmono\n" + flat_frames('A' + i, 1 + i));
    }
    const std::string yaml =
        "backend: cpu\nchain: [box]\noutputs: [{path: '{stem}.y4m'}]\n" + settings;
    RunObserver* const observers[] = {this};
    return framepipe::pipeline::Run(parse_config(yaml, {"test"}), options)
        .execute(observers, stop.get_token());
  }

  void on_summary(int position, const Summary& /*summary*/) override {
    if (position == stop_after) stop.request_stop();
    ++summaries_seen;
  }

  TempFolder folder;
  std::stop_source stop;
  int stop_after = -1;
  int summaries_seen = 0;
};

TEST_F(ManyInputs, InFlightAtOnceEachGetTheirOwnFrames) {
  const std::vector<Summary> summaries = run_all("jobs: 4\nbatch: 2");
  EXPECT_EQ(summaries_seen, kInputs);
  for (int i = 0; i < kInputs; ++i) {
    ASSERT_EQ(summaries[i].status, i == kBroken ? RunStatus::kFailed : RunStatus::kOk) << i;
    if (i == kBroken) continue;
    const std::string written = read_file(summaries[i].outputs.at(0).path);
    EXPECT_EQ(written.substr(written.find("FRAME\n")), flat_frames('A' + i, 1 + i));
  }
}

TEST_F(ManyInputs, AfterAnInterruptAreNotStarted) {
  stop_after = 1;
  const std::vector<Summary> summaries = run_all("jobs: 1");
  EXPECT_EQ(summaries_seen, kInputs);
  EXPECT_EQ(summaries[1].status, RunStatus::kOk);
  EXPECT_EQ(summaries[2].status, RunStatus::kInterrupted);
  EXPECT_FALSE(std::filesystem::exists(folder / "out/2.y4m"));
}

/// Wants from 1 to 64 MiB, and notes what it had been granted when it was opened.
class DemandingSink final : public encode::Sink {
 public:
  static constexpr MemoryDemand kDemand{{.host = 1 << 20}, {.host = 64 << 20}};

  DemandingSink(const FrameFormat& format, std::size_t& granted_at_open)
      : format_(format), granted_at_open_(granted_at_open) {}

  const FrameFormat& format() const override { return format_; }
  std::string encoder_name() const override { return "demanding"; }
  MemoryDemand memory_demand() const override { return kDemand; }
  void grant_memory(MemoryAmount granted) override { granted_ = granted; }
  void open() override { granted_at_open_ = granted_.host; }
  void write(const Batch& /*batch*/) override {}
  void drain(encode::Ending /*ending*/) override {}

 private:
  FrameFormat format_;
  MemoryAmount granted_;
  std::size_t& granted_at_open_;
};

TEST(SinkGrant, IsItsMostUnlessMaxMemoryIsShort) {
  const TempFolder folder;
  write_file(folder / "in.y4m", "YUV4MPEG2 W16 H16 F30:1 Cmono\n" + flat_frames('A', 2));
  const auto grant_with = [&](const std::string& settings) {
    std::size_t granted = 0;
    RunOptions options{.inputs = {folder / "in.y4m"}};
    options.make_sink = [&](const encode::SinkSetup& setup, int /*level*/,
                            const std::stop_token& /*stop*/) {
      return std::make_unique<DemandingSink>(setup.format, granted);
    };
    framepipe::pipeline::Run run(parse_config("backend: cpu\nchain: []\n" + settings, {"test"}),
                                 options);
    EXPECT_EQ(run.execute().at(0).error, std::nullopt);
    return granted;
  };
  EXPECT_EQ(grant_with(""), DemandingSink::kDemand.most.host);
  EXPECT_THAT(
      grant_with("max_memory: 32M"),
      testing::AllOf(testing::Gt(DemandingSink::kDemand.least.host), testing::Lt(32U << 20)));
}

}  // namespace
}  // namespace framepipe::test
