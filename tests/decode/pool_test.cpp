// Decoders that go from one input to the next: software ones that stand for NVDEC's, and NVDEC's.

#include <fmt/core.h>

#include <atomic>
#include <future>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "decode/codec/frame_converter.h"
#include "decode/schedule/decoder_pool.h"
#include "decode/schedule/session.h"
#include "decode/strategy.h"
#include "tests/decode/harness.h"
#include "tests/support/gpu.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

using decode::DecoderPool;

struct DecoderCounts {
  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;
  std::atomic<int> set_up = 0;  ///< each time, FFmpeg would have the driver make a session
};

class CountedDecoder final : public decode::Decoder {
 public:
  CountedDecoder(const decode::VideoTraits& video, Device& device, DecoderCounts& counts)
      : format_(video.format),
        counts_(counts),
        frames_(device.make_pool(MemorySpace::kHost)),
        context_(make_decoder_context(decode::find_software_decoder(*video.codec), video)) {
    ++counts.opened;
    context_->opaque = &counts;
    context_->get_format = [](AVCodecContext* context, const AVPixelFormat* /*offered*/) {
      ++static_cast<DecoderCounts*>(context->opaque)->set_up;
      return context->sw_pix_fmt;
    };
    av::check(avcodec_open2(context_.get(), nullptr, nullptr), "open a decoder");
  }
  ~CountedDecoder() override { ++counts_.closed; }

  AVCodecContext& context() override { return *context_; }
  bool detach() override { return true; }

  Batch take(av::Frame frame) override {
    Batch batch = allocate_batch(format_, {{}}, MemorySpace::kHost, frames_, 1);
    converter_.convert(*frame, batch);
    return batch;
  }

 private:
  FrameFormat format_;
  DecoderCounts& counts_;
  BufferPool frames_;
  decode::FrameConverter converter_;
  av::CodecContext context_;
};

class Pooled : public ClipTest {
 protected:
  static constexpr const char* kWithBFrames = "-c:v libx264 -x264-params keyint=12:scenecut=0";

  decode::Strategy strategy_for(decode::OpenedInput& input, int sessions) {
    decode::Strategy strategy = shared_by(sessions, input, *device, kSomeRoom);
    strategy.make_decoder = [this, &input](std::unique_ptr<decode::Decoder> detached) {
      if (!detached) detached = std::make_unique<CountedDecoder>(input.video, *device, counts);
      return detached;
    };
    strategy.pool = &pool;
    strategy.order = {.kind = decode::decoder_kind(input.video, input.recording.video),
                      .bytes_each = 100,
                      .most_in_pool = sessions,
                      .most_new = sessions};
    return strategy;
  }

  std::unique_ptr<decode::FrameSource> source_of(decode::OpenedInput& input, int sessions) {
    return decode::make_source(input, strategy_for(input, sessions), {});
  }

  Reading read(const std::filesystem::path& path, int sessions, const Trim& trim = {}) {
    decode::OpenedInput input({.path = path, .trim = trim});
    return read_source(*source_of(input, sessions), *device);
  }

  void expect_as_alone(const std::filesystem::path& path, int sessions, const Trim& trim = {}) {
    const Reading alone = read_with_sessions(path, 1, kSomeRoom, trim);
    const LogCapture log;
    const Reading pooled = read(path, sessions, trim);
    EXPECT_EQ(pooled.frames, alone.frames) << path;
    EXPECT_EQ(pooled.damage, alone.damage) << path;
  }

  std::unique_ptr<Device> device = open_cpu_device(1);
  DecoderCounts counts;
  DecoderPool pool{/*patience_seconds=*/0};
};

class PooledClip : public Pooled, public testing::WithParamInterface<ClipKind> {};

TEST_P(PooledClip, IsTheSameAsAloneAndOpensNoDecoderTwice) {
  const auto first = make_clip("a_" + GetParam().name, 60, GetParam().options);
  const auto second = make_clip("b_" + GetParam().name, 41, "-vf negate " + GetParam().options);
  expect_as_alone(first, 1);
  expect_as_alone(second, 1, {.frames = 17});
  expect_as_alone(first, 1, {.frames = 1});
  expect_as_alone(second, 1);
  EXPECT_EQ(counts.opened, 1);
  EXPECT_EQ(counts.set_up, 1);

  for (const Trim& trim : {Trim{}, Trim{.start_seconds = 0.6, .frames = 15}, Trim{}}) {
    expect_as_alone(first, 3, trim);
    expect_as_alone(second, 3, trim);
  }
  EXPECT_EQ(counts.closed, 0);
}

TEST_P(PooledClip, IsTheSameOnNvdec) {
  FRAMEPIPE_NEED_GPU();
  const std::string size = "320x180";
  const auto first = make_clip("a_" + GetParam().name, 60, GetParam().options, size);
  const auto second =
      make_clip("b_" + GetParam().name, 41, "-vf negate " + GetParam().options, size);
  for (const Trim& trim : {Trim{}, Trim{.start_seconds = 0.6, .frames = 15}}) {
    for (const auto& path : {first, second}) {
      // The sessions outlive the device that opened them.
      const auto gpu = open_cuda_device(find_gpu(0));
      const Reading pooled =
          read_input({.path = path, .trim = trim}, *gpu,
                     {.decoder = decode::DecoderChoice::kNvdec, .decoders = &pool});
      EXPECT_EQ(pooled.frames, read_input(path, trim).frames);
      EXPECT_EQ(pooled.damage, std::nullopt);
      EXPECT_EQ(gpu->budget(MemorySpace::kDevice).used(), 0);
      EXPECT_GT(pool.idle_device_bytes(), 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Decode, PooledClip, testing::ValuesIn(tricky_clips()), name_of_clip);

TEST_F(Pooled, InputsInFlightAtOnceGetTheirOwnFrames) {
  std::vector<std::filesystem::path> clips;
  for (const char* filter : {"null", "negate", "hflip"}) {
    clips.push_back(make_clip(fmt::format("{}.mp4", filter), 70,
                              fmt::format("-vf {} {}", filter, kWithBFrames)));
  }
  std::vector<std::future<std::vector<Reading>>> workers;
  workers.reserve(clips.size());
  for (const auto& clip : clips) {
    workers.push_back(std::async(std::launch::async, [&] {
      return std::vector{read(clip, 4), read(clip, 4), read(clip, 4)};
    }));
  }
  for (const auto& worker : workers) worker.wait();
  for (std::size_t i = 0; i < clips.size(); ++i) {
    const Reading alone = read_input(clips[i]);
    for (const Reading& reading : workers[i].get()) EXPECT_EQ(reading.frames, alone.frames);
  }
}

TEST_F(Pooled, AnotherKindOfInputReplacesTheIdleDecoder) {
  const std::vector clips{make_clip("a.mp4", 20, "-c:v libx264"),
                          make_clip("size.mp4", 20, "-c:v libx264", "128x64"),
                          make_clip("depth.mp4", 20, "-c:v libx264 -pix_fmt yuv420p10le"),
                          make_clip("header.mp4", 20, "-c:v libx264 -coder cavlc"),
                          make_clip("codec.mp4", 20, "-c:v libx265 -x265-params log-level=error")};
  for (const auto& clip : clips) expect_as_alone(clip, 1);
  EXPECT_EQ(counts.opened, clips.size());
  EXPECT_EQ(pool.idle_device_bytes(), 100);
  pool.release_idle();
  EXPECT_EQ(counts.closed, clips.size());
}

TEST_F(Pooled, ADecoderThatMetDamageServesNoOtherInput) {
  const std::string options = std::string(kWithBFrames) + " -movflags faststart";
  const auto whole = make_clip("whole.mp4", 60, options);
  const auto damaged = make_clip("damaged.mp4", 60, options);
  std::string bytes = read_file(damaged);
  bytes.replace(bytes.size() / 2, 2000, 2000, '\xFF');
  write_file(damaged, bytes);

  expect_as_alone(whole, 1);
  EXPECT_NE(read(damaged, 1).damage, std::nullopt);
  EXPECT_EQ(counts.closed, 1);
  expect_as_alone(whole, 1);
}

TEST_F(Pooled, ParameterSetsInOneStreamDoNotReachTheNext) {
  const auto plain = make_clip("plain.ts", 24, kWithBFrames);
  const auto other = make_clip("other.ts", 24, std::string(kWithBFrames) + " -coder cavlc");
  write_file(folder / "both.ts", read_file(plain) + read_file(other));
  ffmpeg({"-i", folder / "both.ts", "-c", "copy", folder / "both.mp4"});
  ffmpeg({"-i", plain, "-c", "copy", folder / "in_band.mp4"});
  ffmpeg({"-i", folder / "in_band.mp4", "-c", "copy", "-bsf:v", "filter_units=remove_types=7|8",
          folder / "stripped.mp4"});
  expect_as_alone(folder / "both.mp4", 1);
  expect_as_alone(folder / "stripped.mp4", 1);
  EXPECT_EQ(counts.opened, 1);
}

TEST_F(Pooled, ACaptureWithNoClosedKeyFrameOwesNothingToTheInputBefore) {
  const std::string options = "-c:v libx264 -x264-params keyint=12:intra-refresh=1:bframes=0:ref=1";
  const auto capture = make_clip("capture.ts", 60, "-vf negate " + options);
  constexpr std::size_t kTransportPacket = 188;
  const std::string bytes = read_file(capture);
  write_file(capture, bytes.substr(bytes.size() / 3 / kTransportPacket * kTransportPacket));

  expect_as_alone(make_clip("whole.ts", 30, options), 1);
  expect_as_alone(capture, 1);
  EXPECT_EQ(counts.opened, 1);
}

TEST_F(Pooled, OneInputsBadTimestampsAreNotHeldAgainstTheNext) {
  // The first clip shows its frames in pairs, and the second ever later after their decoding.
  expect_as_alone(
      make_clip("pairs.mp4", 40, R"(-bf 0 -bsf:v setts=pts=PTS+round(mod(N\,2)/30/TB):dts=DTS)"),
      1);
  expect_as_alone(make_clip("late.mp4", 40, "-bf 0 -bsf:v setts=pts=2*PTS:dts=DTS"), 1);
  EXPECT_EQ(counts.opened, 1);
}

TEST_F(Pooled, AnInputThatStopsBetweenSegmentsLeavesNoFrameForTheNext) {
  decode::OpenedInput input({.path = make_clip("a.mp4", 12, kWithBFrames)});
  decode::SegmentQueue queue({.packets = 100, .packet_bytes = 1 << 24, .frames = 100});
  queue.begin_segment(false);
  while (auto item = input.demuxer.read()) queue.push_packet({std::move(item->packet)});
  // To a session, an empty segment is like one that is cancelled before its first packet.
  queue.begin_segment(false);
  queue.end_packets();
  const decode::Strategy strategy = strategy_for(input, 1);
  decode::SessionGate gate;
  gate.borrower.emplace(pool, strategy.order);
  decode::run_session(queue, gate, input.video, strategy.make_decoder);

  expect_as_alone(make_clip("b.mp4", 12, std::string("-vf negate ") + kWithBFrames), 1);
  EXPECT_EQ(counts.opened, 1);
  EXPECT_EQ(counts.set_up, 1);
}

TEST_F(Pooled, AStalledInputDoesNotHoldUpAnother) {
  const auto path = make_clip("a.mp4", 120, kWithBFrames);
  decode::OpenedInput input({.path = path});
  const auto stalled = source_of(input, 2);
  ASSERT_TRUE(stalled->next());
  expect_as_alone(path, 2);
}

TEST(DecoderPool, AWaitEndsWithALoanOrAStop) {
  DecoderPool pool(/*patience_seconds=*/1e6);
  DecoderPool::Borrower first(pool, {.kind = "a"});
  DecoderPool::Borrower second(pool, {.kind = "a"});
  auto loan = first.borrow({});
  ASSERT_TRUE(loan);

  std::stop_source stop;
  auto stopped = std::async(std::launch::async, [&] { return second.borrow(stop.get_token()); });
  stop.request_stop();
  EXPECT_FALSE(stopped.get());

  auto served = std::async(std::launch::async, [&] { return second.borrow({}); });
  loan.reset();
  EXPECT_TRUE(served.get());
}

}  // namespace
}  // namespace framepipe::test
