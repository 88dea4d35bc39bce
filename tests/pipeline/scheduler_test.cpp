#include "pipeline/engine/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <condition_variable>
#include <numeric>

#include "core/cpu_device.h"
#include "tests/pipeline/fakes.h"
#include "tests/pipeline/slit_scan.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

using testing::ElementsAre;

std::vector<int> count_to(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// A chain between a counting source and a sink for each of its levels.
struct Rig {
  Rig(Device& device, const Chain& chain, int frames)
      : Rig(executor_with_host_taps(kSmallFormat, chain, device), frames) {}

  Rig(Executor made, int frames)
      : source(frames),
        executor(std::move(made)),
        sinks(executor.graph().taps().size()),
        scheduler(executor.graph().device()) {}

  LoopTotals run(BatchSizes sizes) {
    std::vector<encode::Sink*> pointers;
    pointers.reserve(sinks.size());
    for (SampleSink& sink : sinks) pointers.push_back(&sink);
    scheduler.prepare(executor, sizes);
    return scheduler.run({executor, source, pointers, stop, {}, [this](const BatchRecord& record) {
                            report_fault.pass();
                            records.push_back(record);
                          }});
  }

  CountingSource source;
  Executor executor;
  std::vector<SampleSink> sinks;
  Scheduler scheduler;
  std::stop_source stop;
  Fault report_fault;
  std::vector<BatchRecord> records;
};

class Scheduling : public testing::TestWithParam<bool> {
 protected:
  void TearDown() override { stage_fault().set_at(-1); }
  Device& device() { return GetParam() ? lazy_ : *cpu_; }

 private:
  LazyDevice lazy_;
  std::unique_ptr<Device> cpu_ = open_cpu_device(2);
};

TEST_P(Scheduling, DeliversEveryFrameInOrderForAnySizes) {
  for (const BatchSizes sizes : {BatchSizes{1, 1}, {1, 3}, {4, 1}, {5, 2}, {7, 6}, {64, 3}}) {
    Rig rig(device(), {split_stage(), copy_stage()}, 35);
    const LoopTotals totals = rig.run(sizes);
    EXPECT_EQ(totals.frames, 35);
    EXPECT_THAT(totals.written, ElementsAre(35, 35, 35));
    for (const SampleSink& sink : rig.sinks) {
      EXPECT_EQ(sink.samples, count_to(35)) << sizes.batch << " by " << sizes.streams;
      EXPECT_EQ(sink.ending, encode::Ending::kComplete);
      EXPECT_TRUE(sink.is_committed);
    }
    EXPECT_LE(rig.source.most_held, Scheduler::frames_held(device()));
  }
}

/// What a SampleSink should get, worked out on a whole clip at once.
struct Expected {
  explicit Expected(int frames) : samples(count_to(frames)) {
    for (const int sample : samples) columns.append(kSmallFormat.height, static_cast<char>(sample));
  }

  Expected& scanned(stages::WindowSize window) {
    columns = slit_scanned(columns, kSmallFormat.height, 1, window);
    return *this;
  }

  Expected& best_of(std::size_t group) {
    Expected kept(0);
    for (std::size_t first = 0; first < samples.size(); first += group) {
      std::size_t best = first;
      for (std::size_t i = first; i < std::min(first + group, samples.size()); ++i)
        best = score_of(samples[i]) > score_of(samples[best]) ? i : best;
      kept.samples.push_back(samples[best]);
      kept.columns += columns.substr(best * kSmallFormat.height, kSmallFormat.height);
    }
    return *this = kept;
  }

  void check(const SampleSink& sink) const {
    EXPECT_EQ(sink.samples, samples);
    EXPECT_EQ(sink.columns, columns);
  }

  std::vector<int> samples;
  std::string columns;
};

void for_each_size(const std::function<void(BatchSizes, int frames)>& body) {
  for (const BatchSizes sizes : {BatchSizes{1, 1}, {1, 3}, {2, 6}, {3, 2}, {7, 3}, {32, 4}}) {
    for (const int frames : {1, 4, 42}) {
      SCOPED_TRACE(testing::Message()
                   << frames << " in " << sizes.batch << " by " << sizes.streams);
      body(sizes, frames);
    }
  }
}

TEST_P(Scheduling, GivesEachFrameItsWindow) {
  for (const stages::WindowSize window : {stages::WindowSize{2, 5}, {0, 7}, {7, 0}, {1, 1}}) {
    for_each_size([&](BatchSizes sizes, int frames) {
      Rig rig(device(), {window_stage(window)}, frames);
      rig.run(sizes);
      Expected(frames).scanned(window).check(rig.sinks[0]);
      EXPECT_EQ(rig.records.size(), ceil_div(frames, sizes.batch));
    });
  }
}

TEST_P(Scheduling, FlushesWindowsAndSelectorsThroughEachOther) {
  const Chain chain{window_stage({2, 5}), best_stage(3), window_stage({1, 2}), window_stage({3, 0}),
                    best_stage(2),        split_stage(), window_stage({4, 3})};
  for_each_size([&](BatchSizes sizes, int frames) {
    Rig rig(device(), chain, frames);
    rig.run(sizes);
    Expected expected(frames);
    expected.scanned({2, 5}).best_of(3).scanned({1, 2}).scanned({3, 0}).best_of(2).scanned({4, 3});
    for (const SampleSink& level : rig.sinks) expected.check(level);
  });
}

TEST_P(Scheduling, DelaysEachBranchByItsOwnStages) {
  for_each_size([&](BatchSizes sizes, int frames) {
    Graph graph(kSmallFormat, device());
    const std::vector<Graph::Slot> shared = graph.append(Chain{window_stage({1, 1})});
    for (const Chain& branch : {Chain{best_stage(4)}, {}, {window_stage({0, 6})}, {best_stage(9)}})
      graph.add_tap({graph.append(branch, shared).front(), kSmallFormat, MemorySpace::kHost, 3});
    Rig rig(Executor(std::move(graph)), frames);
    rig.run(sizes);
    Expected(frames).scanned({1, 1}).best_of(4).check(rig.sinks[0]);
    Expected(frames).scanned({1, 1}).check(rig.sinks[1]);
    Expected(frames).scanned({1, 1}).scanned({0, 6}).check(rig.sinks[2]);
    Expected(frames).scanned({1, 1}).best_of(9).check(rig.sinks[3]);
  });
}

TEST_P(Scheduling, TakesExactlyTheMemoryOfTheDryRun) {
  Rig rig(device(), {split_stage(), copy_stage(), copy_stage()}, 100);
  rig.run({4, 3});
  const Footprint footprint = rig.executor.footprint(4);
  for (const MemorySpace space : {MemorySpace::kHost, MemorySpace::kDevice}) {
    EXPECT_EQ(device().budget(space).peak(), 3 * footprint.bytes(space, device()));
  }
}

TEST_P(Scheduling, TakesTheRingsOnceAndOneFrameForALongGroup) {
  Rig rig(device(), {window_stage({2, 5}), best_stage(90), window_stage({1, 0})}, 100);
  rig.run({4, 3});
  const Footprint footprint = rig.executor.footprint(4);
  for (const MemorySpace space : {MemorySpace::kHost, MemorySpace::kDevice}) {
    const int ring_frames = space == device().space() ? 7 + 1 + 1 : 0;
    EXPECT_EQ(device().budget(space).peak(),
              3 * footprint.bytes(space, device()) + ring_frames * frame_bytes(kSmallFormat));
  }
}

TEST_P(Scheduling, FinishesNoSinkWithoutFrames) {
  Rig rig(device(), {window_stage({1, 1})}, 0);
  EXPECT_EQ(rig.run({4, 2}).frames, 0);
  EXPECT_EQ(rig.sinks[0].ending, std::nullopt);
}

TEST_P(Scheduling, AnInterruptWritesWhatWasRead) {
  Rig rig(device(), {copy_stage()}, 100);
  rig.source.before_frame = [&](int index) {
    if (index == 9) rig.stop.request_stop();
  };
  EXPECT_TRUE(rig.run({4, 3}).interrupted);
  EXPECT_EQ(rig.sinks[0].samples, count_to(10));
  EXPECT_EQ(rig.sinks[0].ending, encode::Ending::kInterrupted);
}

TEST_P(Scheduling, AFailedSinkWakesASourceThatWaits) {
  Rig rig(device(), {}, 100);
  rig.sinks[0].write_fault.set_at(0);
  rig.source.before_frame = [&](int index) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, rig.stop.get_token(), [&] { return index < 2; });
  };
  EXPECT_THROW(rig.run({2, 3}), Error);
}

INSTANTIATE_TEST_SUITE_P(, Scheduling, testing::Bool(),
                         [](const auto& test) { return test.param ? "lazy" : "cpu"; });

TEST(Scheduler, RecordsEachBatchWithTimesFromEvents) {
  LazyDevice device;
  Rig rig(device, {split_stage(), copy_stage()}, 10);
  const LoopTotals totals = rig.run({4, 3});
  ASSERT_EQ(rig.records.size(), 3);
  const BatchRecord& last = rig.records[2];
  EXPECT_EQ(last.batch, 2);
  EXPECT_EQ(last.first_frame, 8);
  EXPECT_EQ(last.frames, 2);
  // A copy of a plane counts as a millisecond.
  EXPECT_EQ(last.busy.upload_ms, 2 * 3);
  EXPECT_EQ(last.busy.compute_ms, 9 + 9);
  EXPECT_EQ(last.busy.download_ms, 9);
  EXPECT_EQ(last.busy.stages.at(1).name, "copy");
  EXPECT_EQ(totals.busy.stages.at(1).ms, 3 * 9);
}

TEST(Scheduler, QueuesTheNextBatchBeforeItWaitsForASideResult) {
  LazyDevice device;
  Rig rig(device, {best_stage(3)}, 8);
  meter_calls().clear();
  rig.run({2, 3});
  EXPECT_EQ(meter_calls(), "mmrrmrrmrrrr");
}

TEST(Scheduler, AllocatesNothingAfterPreparingNorForTheNextInput) {
  LazyDevice device;
  Rig rig(device, {best_stage(2), split_stage(), window_stage({2, 5}), copy_stage()}, 100);
  rig.scheduler.prepare(rig.executor, {4, 3});
  const int allocations = device.allocations;
  rig.run({4, 3});
  EXPECT_EQ(device.allocations, allocations);
}

/// Each step of a run, and how often it is passed in the run below.
struct FaultSite {
  const char* name;
  int calls;
  Fault& (*find)(Rig&, LazyDevice&, Fault& source_fault);
};

constexpr FaultSite kFaultSites[] = {
    {"open", 1, [](Rig& rig, LazyDevice&, Fault&) -> Fault& { return rig.sinks[1].open_fault; }},
    {"decode", 11, [](Rig&, LazyDevice&, Fault& source) -> Fault& { return source; }},
    {"copy", 100, [](Rig&, LazyDevice& device, Fault&) -> Fault& { return device.copy_fault; }},
    {"wait", 20, [](Rig&, LazyDevice& device, Fault&) -> Fault& { return device.wait_fault; }},
    {"stage", 11, [](Rig&, LazyDevice&, Fault&) -> Fault& { return stage_fault(); }},
    {"write", 5, [](Rig& rig, LazyDevice&, Fault&) -> Fault& { return rig.sinks[1].write_fault; }},
    {"report", 5, [](Rig& rig, LazyDevice&, Fault&) -> Fault& { return rig.report_fault; }},
};

TEST(Scheduler, AFaultAtAnyStepEndsTheRunWithItsErrorAndFinishesNothing) {
  for (const FaultSite& site : kFaultSites) {
    for (int call = 0; call < site.calls; ++call) {
      SCOPED_TRACE(testing::Message() << site.name << " " << call);
      LazyDevice device;
      Rig rig(device, {window_stage({1, 1}), best_stage(1), split_stage()}, 10);
      Fault source_fault;
      rig.source.before_frame = [&](int /*index*/) { source_fault.pass(); };
      site.find(rig, device, source_fault).set_at(call);
      const auto run = [&] { rig.run({2, 3}); };
      EXPECT_THAT(run, testing::ThrowsMessage<Error>(Fault::kMessage));
      for (const SampleSink& sink : rig.sinks) EXPECT_EQ(sink.ending, std::nullopt);
    }
  }
}

TEST(Scheduler, AFaultInDrainingIsReportedAndCommitsNothing) {
  LazyDevice device;
  Rig rig(device, {split_stage()}, 10);
  rig.sinks[1].drain_fault.set_at(0);
  EXPECT_THROW(rig.run({2, 3}), Error);
  for (const SampleSink& sink : rig.sinks) EXPECT_FALSE(sink.is_committed);
}

TEST(Scheduler, ServesTheNextInputAfterAFault) {
  LazyDevice device;
  Rig rig(device, {copy_stage()}, 20);
  rig.sinks[0].write_fault.set_at(1);
  EXPECT_THROW(rig.run({2, 3}), Error);

  CountingSource source(20);
  SampleSink sink;
  encode::Sink* const sinks[] = {&sink};
  rig.scheduler.run({rig.executor, source, sinks});
  EXPECT_EQ(sink.samples, count_to(20));
}

}  // namespace
}  // namespace framepipe::test
