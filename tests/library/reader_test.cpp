#include "tests/library/fixture.h"

namespace framepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Reading = LibraryTest;

TEST_P(Reading, GivesWhatARunWritesInBatchesThatOutliveIt) {
  for (const std::string pixel_format : {"yuv420p", "yuv422p10le"}) {
    const std::string clip = make_clip(45, pixel_format);
    const ConfigSource config = config_of("[gaussian, clahe: {smooth: 1}]");
    const std::string written = folder / (pixel_format + ".y4m");
    ASSERT_EQ(run({.config = config, .inputs = {clip}, .output = written}).at(0).frames, 45);

    const std::vector<FrameBatch> batches = read_all({.config = config, .input = clip, .batch = 7});
    ASSERT_EQ(batches.size(), 7);
    EXPECT_EQ(batches.back().planes[0].view.frames, 3);
    EXPECT_EQ(batches.back().times.back().index, 44);
    EXPECT_EQ(batches.back().planes[0].format.gpu, gpu());
    EXPECT_TRUE(samples_of(batches) == ffmpeg({"-i", written, "-f", "rawvideo", "-"}));
  }
}

TEST_P(Reading, GivesEachLevelInTurnForTheSelectedFrames) {
  std::vector<std::string> seen;
  for (const FrameBatch& batch : read_all(
           {.config = config_of("[select: {every: 0.2, by: first}, pyramid: {sigmas: [1, 2]}]"),
  .input = make_clip(30),
  .batch = 3})) {
    seen.push_back(std::to_string(batch.level) + ":");
    for (const FrameTime& time : batch.times) seen.back() += " " + std::to_string(time.index);
    EXPECT_EQ(batch.sigma, batch.level + 1);
  }
  EXPECT_THAT(seen, ElementsAre("0: 0 6 12", "1: 0 6 12", "0: 18 24", "1: 18 24"));
}

TEST_P(Reading, FailsRatherThanWaitsWhenTheCallerHoldsTooMuch) {
  ConfigSource config = config_of("[resize: {width: 640}, pyramid: {sigmas: [1, 2, 3]}]");
  config.set.emplace_back("max_memory=24M");
  const ReadRequest request{.config = config, .input = make_clip(60), .batch = 1};
  EXPECT_THAT([&] { read_all(request); }, ThrowsMessage<OutOfMemory>(HasSubstr("24 MiB")));

  Reader reader(request);
  int batches = 0;
  while (reader.next()) ++batches;
  EXPECT_EQ(batches, 180);
}

TEST_P(Reading, EndsEarlyWhenDroppedOrStopped) {
  const std::stop_source stop;
  const ReadRequest request{
      .config = config_of("[]"), .input = make_clip(300), .batch = 1, .stop = stop.get_token()};
  EXPECT_TRUE(Reader(request).next());

  Reader reader(request);
  ASSERT_TRUE(reader.next());
  EXPECT_FALSE(reader.result());
  stop.request_stop();
  int batches = 0;
  while (reader.next()) ++batches;
  EXPECT_LE(batches, 1);
  EXPECT_EQ(reader.result()->status, RunStatus::kInterrupted);
}

TEST_P(Reading, RefusesAtOnceWhatCannotWork) {
  const std::string clip = make_clip(1);
  const auto opening = [](const ReadRequest& request) { return [=] { Reader{request}; }; };
  EXPECT_THAT(opening({.config = config_of("[]"), .input = folder / "none.mp4"}),
              ThrowsMessage<Error>(HasSubstr("No such file")));
  EXPECT_THAT(
      opening({.config = config_of("[crop: {x: 60, y: 0, width: 20, height: 2}]"), .input = clip}),
      ThrowsMessage<UsageError>(HasSubstr("crop")));
  EXPECT_THAT(opening({.config = config_of("[]"), .input = clip, .batch = 0}),
              ThrowsMessage<UsageError>(HasSubstr("batch must be")));
  EXPECT_THAT(opening({.config = config_of("[]"), .input = clip, .trim = {.start_seconds = -1}}),
              ThrowsMessage<UsageError>(HasSubstr("start")));
  EXPECT_THAT(opening({.config = config_of("[]"), .input = folder.path()}),
              ThrowsMessage<UsageError>(HasSubstr("is a folder")));
}

FRAMEPIPE_ON_BOTH_BACKENDS(Reading);

}  // namespace
}  // namespace framepipe::test
