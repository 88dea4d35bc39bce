#include "pipeline/run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace framepipe::test {
namespace {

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
    return framepipe::Run(parse_config(yaml, {"test"}), options)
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

}  // namespace
}  // namespace framepipe::test
