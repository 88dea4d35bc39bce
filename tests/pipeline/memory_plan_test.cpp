#include "pipeline/memory_plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/pipeline/fakes.h"

namespace framepipe::test {
namespace {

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

}  // namespace
}  // namespace framepipe::test
