#include "pipeline/engine/throughput.h"

#include <gtest/gtest.h>

namespace framepipe::test {
namespace {

TEST(BatchHistory, CoversALongRunInFewSteps) {
  using pipeline::BatchHistory;
  BatchHistory history;
  for (int batch = 0; batch < 100'001; ++batch)
    history.add({.batch = batch, .frames = 3, .whole = {0, batch + 1.0}});

  EXPECT_EQ(history.records().size(), BatchHistory::kMostRecords);
  EXPECT_EQ(history.batches_per_step(), 256);
  ASSERT_EQ(history.steps().size(), 391);
  double start = 0;
  for (const BatchHistory::Step& step : history.steps()) {
    ASSERT_EQ(step.frames, 3 * (step.end - start));
    start = step.end;
  }
  EXPECT_EQ(start, 100'001);
}

TEST(Latencies, GiveTheMedianAndTheWorst) {
  pipeline::Latencies latencies;
  EXPECT_EQ(latencies.median_ms(), 0);
  for (const double ms : {900.0, 0.0, 70.0, 3.0, 71.0}) latencies.add(ms);
  EXPECT_NEAR(latencies.median_ms(), 70, 0.7);
  EXPECT_EQ(latencies.worst_ms(), 900);
}

}  // namespace
}  // namespace framepipe::test
