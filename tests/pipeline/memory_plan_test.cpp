#include "pipeline/memory_plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/pipeline/fakes.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

using testing::HasSubstr;

constexpr FrameFormat kFormat4k{
    .width = 3840, .height = 2160, .chroma_shift_x = 1, .chroma_shift_y = 1};

class Sizes : public testing::Test {
 protected:
  static constexpr MemoryAmount kPlenty{std::size_t{64} << 30, std::size_t{64} << 30};

  LazyDevice device;
  Executor executor = executor_with_host_taps(kFormat4k, {copy_stage()}, device);
};

TEST_F(Sizes, DoNotGrowWithTheClip) {
  for (const std::int64_t frames : {30, 300, 30'000}) {
    EXPECT_EQ(describe_sizes(choose_sizes(executor, {}, kPlenty, frames)), "3 streams of 8 frames");
  }
  EXPECT_EQ(describe_sizes(choose_sizes(executor, {}, kPlenty, 1)), "1 stream of 1 frame");
}

TEST_F(Sizes, LeaveHalfOfACapToTheDecoder) {
  const MemoryAmount room{kPlenty.host, std::size_t{512} << 20};
  const BatchSizes sizes = choose_sizes(executor, {}, room, std::nullopt);
  EXPECT_EQ(sizes.streams, 3);
  EXPECT_LE(lane_memory(executor, sizes).device, room.device / 2);
}

TEST_F(Sizes, ThatWereAskedForAreKeptOrRefused) {
  const Settings settings{.batch = 64, .streams = 2};
  EXPECT_EQ(describe_sizes(choose_sizes(executor, settings, kPlenty, 5)), "2 streams of 64 frames");
  const auto choose = [&] { choose_sizes(executor, settings, {kPlenty.host, 1 << 30}, 5); };
  EXPECT_THAT(choose, testing::ThrowsMessage<OutOfMemory>(HasSubstr("--batch")));
}

TEST_F(Sizes, ShrinkIfTheGpuTurnsOutToBeFull) {
  device.real_device_bytes = lane_memory(executor, {3, 3}).device;
  Scheduler scheduler(device);
  EXPECT_EQ(describe_sizes(prepare_or_shrink(scheduler, executor, {8, 3}, {})),
            "3 streams of 2 frames");
  EXPECT_THROW(prepare_or_shrink(scheduler, executor, {8, 3}, {.batch = 8, .streams = 3}),
               OutOfMemory);
  EXPECT_EQ(memory_in_use(device).device, 0);
}

TEST_F(Sizes, MakeRoomForARingOrNameIt) {
  const Executor delayed = executor_with_host_taps(kFormat4k, {window_stage({3, 20})}, device);
  const MemoryAmount ring{.device = 23 * frame_bytes(kFormat4k)};
  const MemoryAmount least = lane_memory(delayed, {1, 1}) + ring;
  EXPECT_EQ(describe_sizes(choose_sizes(delayed, {}, least, 100)), "1 stream of 1 frame");
  const auto choose = [&] { choose_sizes(delayed, {}, least - MemoryAmount{.device = 1}, 100); };
  EXPECT_THAT(choose, testing::ThrowsMessage<OutOfMemory>(HasSubstr("273 MiB of frames")));
}

/// Divides GPU memory, in MiB, beyond what the lanes take.
class Division : public Sizes {
 protected:
  using Range = std::pair<std::size_t, std::size_t>;

  std::vector<std::size_t> grants(std::size_t room, Range decoder,
                                  const std::vector<Range>& sinks) {
    MemoryClaims claims{executor};
    for (const Range& sink : sinks)
      claims.sinks.push_back({{.device = sink.first << 20}, {.device = sink.second << 20}});
    claims.choose_decoder = [&](MemoryAmount offer) {
      const bool fits = offer.device >> 20 >= decoder.first;
      if (!fits && needs_nvdec) throw OutOfMemory("no session fits");
      decoder_took = fits ? std::min(offer.device >> 20, decoder.second) : 0;
      return decode::DecoderPlan{.on_device = fits, .device_bytes = decoder_took << 20};
    };
    const MemoryAmount whole =
        lane_memory(executor, {1, 1}) + MemoryAmount{kPlenty.host, room << 20};
    std::vector<std::size_t> granted;
    for (const MemoryAmount grant : divide_memory(claims, {.batch = 1, .streams = 1}, whole).sinks)
      granted.push_back(grant.device >> 20);
    return granted;
  }

  bool needs_nvdec = false;
  std::size_t decoder_took = 0;
};

TEST_F(Division, GivesAllTheirMostIfThereIsRoom) {
  EXPECT_THAT(grants(70'000, {600, 12'000}, std::vector<Range>(5, {400, 6000})),
              testing::AllOf(testing::SizeIs(5), testing::Each(6000)));
  EXPECT_EQ(decoder_took, 12'000);
  EXPECT_THAT(grants(70'000, {600, 70'000}, {{1500, 12'000}, {1500, 12'000}}),
              testing::ElementsAre(12'000, 12'000));
}

TEST_F(Division, LeavesToOneSideWhatTheOtherDoesNotWant) {
  EXPECT_THAT(grants(8000, {600, 12'000}, {{400, 400}}), testing::ElementsAre(400));
  EXPECT_EQ(decoder_took, 7600);
  EXPECT_THAT(grants(8000, {600, 1000}, {{400, 9000}}), testing::ElementsAre(7000));
  EXPECT_EQ(decoder_took, 1000);
}

TEST_F(Division, HalvesWhatIsShortAndSharesItEvenly) {
  EXPECT_THAT(grants(9200, {600, 12'000}, {{400, 6000}, {400, 600}, {400, 6000}}),
              testing::ElementsAre(2300, 600, 2300));
  EXPECT_EQ(decoder_took, 4000);
}

TEST_F(Division, PutsTheDecodersLeastBeforeTheEncodersWishes) {
  for (const bool demanded : {false, true}) {
    needs_nvdec = demanded;
    EXPECT_THAT(grants(1400, {600, 700}, {{400, 6000}}), testing::ElementsAre(700));
    EXPECT_EQ(decoder_took, 700);
  }
}

TEST_F(Division, NamesEncodersThatDoNotFit) {
  const auto divide = [&] { grants(1000, {0, 0}, std::vector<Range>(5, {400, 6000})); };
  EXPECT_THAT(divide, testing::ThrowsMessage<OutOfMemory>(
                          HasSubstr("encoding needs 2.0 GiB of GPU memory for 5 outputs")));
}

}  // namespace
}  // namespace framepipe::test
