#include "pipeline/engine/executor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/cpu_device.h"
#include "pipeline/config/config.h"
#include "tests/pipeline/fakes.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

using testing::ElementsAre;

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

TEST(Executor, CopiesOnlyTheFramesThatALaterBatchNeeds) {
  constexpr int kBatch = 8;
  LazyDevice device;
  Graph graph(kSmallFormat, device);
  graph.append(Chain{window_stage({2, 0})});
  Executor executor(std::move(graph));
  Lane lane(device);
  executor.run(lane,
               allocate_batch(kSmallFormat, std::vector<FrameInfo>(kBatch), device.space(),
                              lane.pools().work, kBatch),
               kBatch);
  EXPECT_EQ(device.copies, 2 * kSmallFormat.plane_count());
}

TEST(FrameWindow, RepeatsOrOmitsFramesBeyondTheClipAndRefusesThoseBeyondItself) {
  const std::vector<Batch> frames(3);
  const stages::FrameWindow window({2, 1}, frames, 1);
  EXPECT_EQ(window.find(0, -1), frames.data());
  EXPECT_EQ(window.find(0, -2), nullptr);
  EXPECT_EQ(&window.nearest(0, -2), frames.data());
  EXPECT_EQ(window.find(1, 1), nullptr);
  EXPECT_EQ(&window.nearest(1, 1), &frames[2]);
  EXPECT_THROW(window.find(0, 2), std::logic_error);
}

TEST(Executor, HoldsOneFrameForADayLongSelect) {
  const auto device = open_cpu_device(1);
  Graph graph(kSmallFormat, *device);
  graph.append(parse_config("chain: [select: {every: 86400}]", {"test"}).chain);
  EXPECT_EQ(Executor(std::move(graph)).ring_memory().host, frame_bytes(kSmallFormat));
}

TEST(Graph, AddsUpTheDelayAlongEachPath) {
  const auto device = open_cpu_device(1);
  Graph graph(kSmallFormat, *device, 10);
  Chain chain = parse_config("chain: [select: {every: 2}]", {"test"}).chain;
  chain.insert(chain.begin(), window_stage({1, 5}));
  chain.insert(chain.end(), {split_stage(), window_stage({0, 3})});
  const Graph::Timing timing = graph.timing(graph.append(chain).back());
  EXPECT_EQ(timing.frames_held, 5 + 1 + 3);
  EXPECT_EQ(timing.selection_seconds, 2);
  EXPECT_EQ(timing.frame_rate, 0.5);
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

}  // namespace
}  // namespace framepipe::test
