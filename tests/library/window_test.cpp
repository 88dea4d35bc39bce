// A stage that needs 3 past and 20 future frames, through each of the library's entry points.
#include <array>
#include <string>

#include "tests/library/fixture.h"
#include "tests/pipeline/slit_scan.h"
#include "tests/support/files.h"

namespace framepipe::test {
namespace {

class Windows : public LibraryTest {
 protected:
  static constexpr int kWidth = 38;
  static constexpr int kHeight = 26;
  static constexpr int kGreyBytes = kWidth * kHeight;
  static constexpr int kYuvBytes = kGreyBytes * 3 / 2;

  static void SetUpTestSuite() {
    if (stages::find_stage("slit_scan") == nullptr) stages::add_unlisted_stage(slit_scan_stage());
  }

  static ConfigSource config_with(const std::string& chain, const std::string& setting) {
    ConfigSource config = config_of(chain);
    config.set.push_back(setting);
    return config;
  }

  /// Calls `body` for each batch size, with clips that are shorter and longer than the window.
  template <typename Body>
  static void for_each_case(const Body& body) {
    for (const int batch : {1, 7, 32}) {
      for (const int frames : {1, 5, 20, 21, 64, 75}) {
        SCOPED_TRACE(testing::Message() << frames << " frames in batches of " << batch);
        body(config_with("[slit_scan]", "batch=" + std::to_string(batch)), frames);
      }
    }
  }

  static std::string y4m_frames(const std::string& samples) {
    std::string frames;
    for (std::size_t at = 0; at < samples.size(); at += kYuvBytes)
      frames += "FRAME\n" + samples.substr(at, kYuvBytes);
    return frames;
  }

  std::string write_clip(const std::string& samples) const {
    write_file(folder / "in.y4m", "YUV4MPEG2 W38 H26 F30:1 C420\n" + y4m_frames(samples));
    return folder / "in.y4m";
  }

  const ArrayFormat grey{.width = kWidth, .height = kHeight, .gpu = gpu()};
};

TEST_P(Windows, GiveEveryFrameThroughRun) {
  for_each_case([&](const ConfigSource& config, int frames) {
    const std::string clip = noise(std::size_t{kYuvBytes} * frames);
    const RunResult result = run({.config = config,
                                  .inputs = {write_clip(clip)},
                                  .output = folder / "out.y4m",
                                  .existing = ExistingOutputs::kOverwrite})
                                 .at(0);
    ASSERT_EQ(result.status, RunStatus::kOk) << result.error.value_or("");
    const std::string written = read_file(result.outputs.at(0));
    EXPECT_TRUE(written.substr(written.find("FRAME\n")) ==
                y4m_frames(slit_scanned(clip, kYuvBytes, kWidth)));
  });
}

TEST_P(Windows, GiveEveryFrameAndItsTimeThroughAReader) {
  for_each_case([&](const ConfigSource& config, int frames) {
    const std::string clip = noise(std::size_t{kYuvBytes} * frames);
    const std::vector<FrameBatch> batches = read_all({.config = config, .input = write_clip(clip)});
    EXPECT_TRUE(samples_of(batches) == slit_scanned(clip, kYuvBytes, kWidth));
    int index = 0;
    for (const FrameBatch& batch : batches) {
      for (const FrameTime& time : batch.times) EXPECT_EQ(time.index, index++);
    }
  });
}

TEST_P(Windows, GiveEveryFrameThroughAProcessorClipAfterClip) {
  for_each_case([&](const ConfigSource& config, int frames) {
    const std::string clip = noise(std::size_t{kGreyBytes} * frames);
    const std::string expected = slit_scanned(clip, kGreyBytes, kWidth);
    Processor processor(config, grey);
    EXPECT_EQ(processor.most_frames_held(), 20);
    EXPECT_TRUE(process_in_parts(processor, clip, std::vector(frames, 1)) == expected);
    EXPECT_TRUE(process_in_parts(processor, clip, {frames / 3, 0, frames - frames / 3}) ==
                expected);
    EXPECT_TRUE(process_in_parts(processor, clip, {frames}) == expected);
  });
}

TEST_P(Windows, StayInAProcessorIfFinishHasTooLittleRoom) {
  const std::string clip = noise(std::size_t{kGreyBytes} * 5);
  const Buffer input = upload(clip);
  const Buffer output = upload(clip);
  const auto room_for = [&](int frames) { return std::array{ArrayView{output.get(), frames}}; };
  Processor processor(config_with("[slit_scan]", "batch=2"), grey);
  EXPECT_EQ(processor.process({input.get(), 5}, room_for(5)), 0);
  EXPECT_THAT([&] { processor.finish(room_for(4)); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("needs 5")));
  EXPECT_EQ(processor.finish(room_for(5)), 5);
  wait_for_default_stream();
  EXPECT_TRUE(download(output.get(), clip.size()) == slit_scanned(clip, kGreyBytes, kWidth));
}

TEST_P(Windows, KeepLevelsInStepForAMosaic) {
  // With one level, and a blur too small to reach a neighbour, only the window changes anything.
  const std::string clip = noise(std::size_t{kGreyBytes} * 30);
  Processor alone(config_with("[pyramid: {sigmas: [0.01]}, slit_scan, mosaic]", "batch=7"), grey);
  EXPECT_TRUE(process_in_parts(alone, clip, {30}) == slit_scanned(clip, kGreyBytes, kWidth));

  const std::string chain = "[pyramid: {sigmas: [1, 2]}, slit_scan, mosaic]";
  Processor by_one(config_with(chain, "batch=1"), grey);
  Processor by_all(config_with(chain, "batch=30"), grey);
  EXPECT_EQ(by_one.most_frames_held(), 20);
  const std::string mosaics = process_in_parts(by_all, clip, {30});
  EXPECT_EQ(mosaics.size(), clip.size());
  EXPECT_TRUE(process_in_parts(by_one, clip, {30}) == mosaics);
}

TEST_P(Windows, CountAgainstMaxMemory) {
  // A frame takes 6.5 KiB with its rows' padding, so the cap holds about 5000.
  const std::string clip = write_clip(noise(kYuvBytes));
  const auto run_with = [&](const std::string& chain) {
    return run({.config = config_with(chain, "max_memory=32M"),
                .inputs = {clip},
                .no_output = true})
        .at(0);
  };
  EXPECT_EQ(run_with("[slit_scan: {past: 2000, future: 2000}]").status, RunStatus::kOk);
  const RunResult refused = run_with("[slit_scan: {past: 3000, future: 3000}]");
  EXPECT_EQ(refused.status, RunStatus::kFailed);
  EXPECT_THAT(refused.error.value_or(""),
              testing::AllOf(testing::HasSubstr("38 MiB of frames that its stages hold"),
                             testing::HasSubstr("--max-memory")));
}

TEST_P(Windows, CountAgainstTheMaxMemoryOfAReaderOrAProcessor) {
  const std::string clip = write_clip(noise(kYuvBytes));
  const auto names_the_ring =
      testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("of frames that its stages hold"));
  const ConfigSource narrow = config_with("[slit_scan]", "max_memory=32M");
  const ConfigSource wide = config_with("[slit_scan: {future: 20000}]", "max_memory=32M");
  EXPECT_EQ(read_all({.config = narrow, .input = clip}).size(), 1);
  EXPECT_THAT([&] { read_all({.config = wide, .input = clip}); }, names_the_ring);
  EXPECT_EQ(Processor(narrow, grey).most_frames_held(), 20);
  EXPECT_THAT([&] { return Processor(wide, grey); }, names_the_ring);
}

FRAMEPIPE_ON_BOTH_BACKENDS(Windows);

}  // namespace
}  // namespace framepipe::test
