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

/// Has a GPU's worth of 1000 bytes, and counts what is taken from it.
class SmallDevice final : public Device {
 public:
  static constexpr std::size_t kBytes = 1000;

  explicit SmallDevice(std::size_t max_memory = kNoMemoryLimit) : Device(max_memory) {}

  Backend backend() const override { return Backend::kCuda; }
  std::string name() const override { return "small"; }
  std::unique_ptr<Stream> make_stream() override { return nullptr; }
  std::unique_ptr<Event> make_event() override { return nullptr; }

  Buffer take(std::size_t bytes) { return allocate(MemorySpace::kDevice, bytes); }
  void leave_spare(std::size_t bytes) {
    Buffer block = take(bytes);
    recycle([&] { block.reset(); });
  }

  std::shared_ptr<std::size_t> taken = std::make_shared<std::size_t>(0);
  int allocations = 0;

 private:
  Buffer allocate_uncounted(MemorySpace /*space*/, std::size_t bytes) override {
    if (bytes > free_device_bytes()) throw OutOfMemory("the GPU is full");
    ++allocations;
    *taken += bytes;
    return {&byte_, [taken = taken, bytes](std::byte*) { *taken -= bytes; }};
  }
  std::size_t free_device_bytes() const override { return kBytes - *taken; }

  std::byte byte_{};
};

TEST(SpareBlocks, ServeTheSameSizeAndCountAsFree) {
  SmallDevice device;
  device.leave_spare(300);
  EXPECT_EQ(device.budget(MemorySpace::kDevice).used(), 0);
  EXPECT_EQ(device.available_bytes(MemorySpace::kDevice), SmallDevice::kBytes);
  device.allocate(MemorySpace::kHost, 300);
  device.take(299);
  EXPECT_EQ(device.allocations, 3);
  device.take(300);
  EXPECT_EQ(device.allocations, 3);
  EXPECT_EQ(*device.taken, 0) << "what is released at any other time is freed";
}

TEST(SpareBlocks, AreFreedIfNoInputWantsThem) {
  SmallDevice device;
  device.leave_spare(300);
  for (int input = 0; input < SpareBlocks::kLifetime; ++input) device.leave_spare(100);
  EXPECT_EQ(*device.taken, 100);
}

TEST(SpareBlocks, GiveWayToAnyWorkerThatRunsShort) {
  SmallDevice device;
  SmallDevice neighbour;
  neighbour.taken = device.taken;
  device.count_on(neighbour.spare_blocks());
  device.leave_spare(300);
  neighbour.leave_spare(400);
  EXPECT_NO_THROW(device.take(900));
  EXPECT_THROW(device.take(1001), OutOfMemory);

  neighbour.leave_spare(400);
  device.make_room(600);
  EXPECT_EQ(*device.taken, 400);
  device.make_room(601);
  EXPECT_EQ(*device.taken, 0);
}

TEST(SpareBlocks, AreNotKeptUnderACap) {
  SmallDevice device(500);
  device.leave_spare(300);
  EXPECT_EQ(*device.taken, 0);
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
