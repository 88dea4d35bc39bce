#include "pipeline/engine/executor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/cpu_device.h"
#include "pipeline/config/config.h"
#include "pipeline/memory_plan.h"
#include "tests/pipeline/fakes.h"

namespace framepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr FrameFormat kFormat4k{
    .width = 3840, .height = 2160, .chroma_shift_x = 1, .chroma_shift_y = 1};

Executor executor_with_host_taps(const FrameFormat& format, const Chain& chain, Device& device) {
  Graph graph(format, device);
  for (const Graph::Slot level : graph.append(chain)) {
    graph.add_tap({level, format, MemorySpace::kHost, 3});
  }
  return Executor(std::move(graph));
}

std::vector<Delivery> run_one_frame(Executor& executor, Lane& lane) {
  return executor.run(lane,
                      allocate_batch(kSmallFormat, std::vector<FrameInfo>(1),
                                     executor.graph().device().space(), lane.pools().work, 1),
                      1);
}

TEST(Executor, DownloadsOnceAndOnlyThePlanesThatAreRead) {
  LazyDevice device;
  Graph graph(kSmallFormat, device);
  graph.add_tap({Graph::kInput, kSmallFormat, MemorySpace::kHost, 1});
  graph.add_tap({Graph::kInput, kSmallFormat, MemorySpace::kHost, 1});
  graph.add_tap({Graph::kInput, kSmallFormat, MemorySpace::kDevice, 3});
  Executor executor(std::move(graph));
  Lane lane(device);
  const std::vector<Delivery> deliveries = run_one_frame(executor, lane);
  EXPECT_EQ(device.copies, 1);
  EXPECT_EQ(deliveries[0].batch.planes[0].data, deliveries[1].batch.planes[0].data);
  EXPECT_EQ(deliveries[0].batch.space, MemorySpace::kHost);
  EXPECT_EQ(deliveries[2].batch.space, MemorySpace::kDevice);
}

TEST(Executor, LevelsGoThroughTheSameBuffers) {
  LazyDevice device;
  const Chain chain{split_stage(), copy_stage(), copy_stage(), copy_stage()};
  const Footprint footprint = executor_with_host_taps(kSmallFormat, chain, device).footprint(1);
  EXPECT_EQ(footprint.bytes(MemorySpace::kDevice, device), (1 + 3) * frame_bytes(kSmallFormat));
  EXPECT_EQ(footprint.bytes(MemorySpace::kHost, device), 3 * frame_bytes(kSmallFormat));
}

TEST(Graph, OutputsThatWantOneFormatShareItsConversion) {
  const auto device = open_cpu_device(1);
  Graph graph(kSmallFormat, *device);
  const Graph::Slot coefficients =
      graph.append(parse_config("chain: [dwt]", {"test"}).chain).front();
  graph.add_tap({coefficients, kSmallFormat, MemorySpace::kHost, 3});
  graph.add_tap({coefficients, kSmallFormat, MemorySpace::kHost, 3});
  EXPECT_THAT(graph.stage_names(), ElementsAre("dwt", "draw"));
  EXPECT_EQ(graph.steps().size(), 2);
}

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
