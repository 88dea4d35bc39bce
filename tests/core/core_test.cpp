#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <string_view>
#include <thread>

#include "core/channel.h"
#include "core/cpu_device.h"
#include "core/text.h"
#include "framepipe/error.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

TEST(Format, OddSizesRoundChromaUp) {
  const FrameFormat format = *with_pixel_format({.width = 321, .height = 181}, "yuv420p10le");
  EXPECT_EQ(format.plane_shape(0), (PlaneShape{321, 181, SampleType::kU16}));
  EXPECT_EQ(format.plane_shape(2), (PlaneShape{161, 91, SampleType::kU16}));
  EXPECT_EQ(format.nominal_range().lo, 64);
  EXPECT_EQ(format.nominal_range().hi, 940);
}

TEST(Format, NamesSurviveARoundTrip) {
  for (const char* name :
       {"yuv420p", "yuv422p10", "yuva444p12", "gray", "gray16", "gbrp", "gbrap10"}) {
    EXPECT_EQ(with_pixel_format({}, name)->pixel_format_name(), name);
  }
  for (const char* name : {"", "yuv420p7", "yuv420p17", "grayf32", "rgb240", "pal8"}) {
    EXPECT_FALSE(with_pixel_format({}, name)) << name;
  }
}

TEST(Plane, OffsetsPassFourGibibytes) {
  const PlaneShape shape{16384, 16384, SampleType::kU16};
  EXPECT_EQ(stacked_bytes(shape, 16), std::size_t{8} << 30);
}

TEST(BufferPool, ReusesWhatWasReleased) {
  const auto device = open_cpu_device(1);
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  const std::byte* first = pool.acquire(1000).get();
  const Buffer again = pool.acquire(1000);
  EXPECT_EQ(again.get(), first);
  EXPECT_NE(pool.acquire(1000).get(), first);
  EXPECT_EQ(device->budget(MemorySpace::kHost).used(), 2000);
  pool.trim();
  EXPECT_EQ(device->budget(MemorySpace::kHost).used(), 1000);
}

TEST(BufferPool, FailsAtTheCapAndNamesIt) {
  const auto device = open_cpu_device(1, 1 << 20);
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  const Buffer held = pool.acquire(1 << 20);
  EXPECT_THAT([&] { pool.acquire(1024); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("cap of 1 MiB")));
  EXPECT_EQ(device->budget(MemorySpace::kHost).peak(), 1 << 20);
}

TEST(ThreadPool, RunsEveryIndexOnceForSeveralCallers) {
  ThreadPool pool(3);
  std::vector<std::atomic<int>> calls(1000);
  const auto count_all = [&] { pool.parallel_for(1000, [&](int index) { ++calls[index]; }); };
  std::thread other(count_all);
  count_all();
  other.join();
  for (const auto& count : calls) ASSERT_EQ(count, 2);
}

TEST(ThreadPool, PassesOnAnError) {
  ThreadPool pool(3);
  const auto fail_once = [](int index) {
    if (index == 7) throw Error("seven");
  };
  EXPECT_THROW(pool.parallel_for(20, fail_once), Error);
}

TEST(ThreadPool, WorksWithTheThreadsThatTheSystemAllows) {
  const test::LogCapture log;
  pthread_attr_t usual;
  pthread_getattr_default_np(&usual);
  pthread_attr_t impossible;
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
  ThreadPool pool(3);
  pthread_setattr_default_np(&usual);

  int calls = 0;
  pool.parallel_for(5, [&](int /*index*/) { ++calls; });
  EXPECT_EQ(calls, 5);
  EXPECT_THAT(log.text, testing::HasSubstr("only 1 of 3 threads"));
}

TEST(Channel, DrainsAfterCloseButNotAfterAbort) {
  Channel<int> channel(2);
  channel.push(1);
  channel.push(2);
  channel.close();
  EXPECT_FALSE(channel.push(3));
  EXPECT_EQ(channel.pop(), 1);
  channel.abort();
  EXPECT_EQ(channel.pop(), std::nullopt);
}

TEST(Text, DamagedUtf16CostsOnlyItsOwnCharacter) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(text::normalized("1\0\0\xD8-\0\0\xDC\xAC\x20"sv), "1\uFFFD-\uFFFD\u20AC");
  EXPECT_EQ(text::normalized("\xFE\xFF\xDC\0\xDC\0"sv), "\uFFFD\uFFFD");
  for (const std::string_view cut : {"1\0-"sv, "1\0\0\xD8"sv, "1\0\0\xD8\0"sv})
    EXPECT_EQ(text::normalized(cut), "1");
}

}  // namespace
}  // namespace framepipe::test
