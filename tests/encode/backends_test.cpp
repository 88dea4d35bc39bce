// The table of encoders, with a back end that FFmpeg knows nothing of.

#include "encode/codec/backends.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/gpu_device.h"
#include "encode/codec/choice.h"
#include "encode/sinks/file_sink.h"
#include "framepipe/error.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

/// Writes one H.264 NAL unit (ITU-T H.264, 7.3.1).
class NalWriter {
 public:
  explicit NalWriter(int header) { u(8, header); }

  NalWriter& u(int count, unsigned value) {
    while (count-- > 0) bits_.push_back(((value >> count) & 1U) != 0);
    return *this;
  }

  NalWriter& ue(unsigned value) {
    return u(2 * static_cast<int>(std::bit_width(value + 1)) - 1, value + 1);
  }
  NalWriter& align() { return u(static_cast<int>(-bits_.size() % 8), 0); }

  void append_to(std::vector<std::uint8_t>& stream) {
    u(1, 1).align();
    stream.insert(stream.end(), {0, 0, 0, 1});
    for (std::size_t at = 0; at < bits_.size(); at += 8) {
      std::uint8_t byte = 0;
      for (int bit = 0; bit < 8; ++bit) byte = 2 * byte + static_cast<int>(bits_[at + bit]);
      if (byte <= 3 && stream.back() == 0 && stream.end()[-2] == 0) stream.push_back(3);
      stream.push_back(byte);
    }
  }

 private:
  std::vector<bool> bits_;
};

/// The smallest real H.264 encoder: every macroblock is I_PCM, which holds its samples as they are.
class PcmEncoder final : public Encoder {
 public:
  static constexpr MemoryDemand kDemand{{.host = 100}, {.host = 900}};

  PcmEncoder(const EncoderRequest& request, const Device& device, MemoryAmount& granted)
      : Encoder("h264_pcm", AV_CODEC_ID_H264, request, device.space()), granted_(granted) {
    NalWriter sequence(0x67);
    sequence.u(8, 66).u(8, 0).u(8, 30).ue(0);  // Baseline profile, level 3
    sequence.ue(0).ue(2).ue(0).u(1, 0);        // shown in decoding order, with no references
    sequence.ue(format().width / 16 - 1).ue(format().height / 16 - 1).u(4, 0b1100);
    sequence.append_to(header_);
    NalWriter(0x68)
        .ue(0)
        .ue(0)
        .u(2, 0)
        .ue(0)
        .ue(0)
        .ue(0)
        .u(3, 0)
        .ue(0)
        .ue(0)
        .ue(0)
        .u(3, 0)
        .append_to(header_);
  }

  MemoryDemand memory_demand() const override { return kDemand; }
  void start(MemoryAmount granted) override { granted_ = granted; }

 private:
  std::span<const std::uint8_t> stream_header() const override { return header_; }

  void encode_frames(const Batch& batch, std::int64_t first_number,
                     const av::PacketConsumer& consume) override {
    for (int frame = 0; frame < batch.size(); ++frame) {
      std::vector<std::uint8_t> bytes;
      if (!request().global_header) bytes = header_;
      append_slice(batch, frame, (first_number + frame) % 2, bytes);
      av::Packet packet = av::make_packet();
      av::check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "hold a frame");
      std::copy(bytes.begin(), bytes.end(), packet->data);
      packet->pts = first_number + frame;
      packet->flags = AV_PKT_FLAG_KEY;
      consume(std::move(packet));
    }
  }

  static void append_slice(const Batch& batch, int frame, unsigned idr_id,
                           std::vector<std::uint8_t>& bytes) {
    NalWriter slice(0x65);
    slice.ue(0).ue(7).ue(0).u(4, 0).ue(idr_id).u(2, 0).ue(0);
    const int columns = batch.format.width / 16;
    for (int block = 0; block < columns * (batch.format.height / 16); ++block) {
      slice.ue(25).align();
      for (int plane = 0; plane < 3; ++plane) {
        const int side = plane == 0 ? 16 : 8;
        for (int at = 0; at < side * side; ++at) {
          const auto* row =
              batch.planes[plane].row<std::uint8_t>(frame, block / columns * side + at / side);
          slice.u(8, row[block % columns * side + at % side]);
        }
      }
    }
    slice.append_to(bytes);
  }

  MemoryAmount& granted_;
  std::vector<std::uint8_t> header_;
};

class Backends : public SinkTest {
 protected:
  Backends() {
    EncoderBackend pcm{
        .name = "h264_pcm",
        .codec = AV_CODEC_ID_H264,
        .formats = {picture_format("yuv420p")},
        .least_side = 16,
        .may_reduce = false,
        .obstacle = [](const EncoderRequest& request, const Device& /*device*/) -> Obstacle {
          if (request.format.field_order != FieldOrder::kProgressive) return "it codes no fields";
          return std::nullopt;
        },
        .stand_in_obstacle = [](const EncoderRequest& request,
                                const Device& /*device*/) -> Obstacle {
          if (request.settings.preset) return "it has one speed";
          return std::nullopt;
        },
        .open =
            [this](const EncoderRequest& request, Device& target) {
              return std::make_unique<PcmEncoder>(request, target, granted);
            }};
    table = {std::move(pcm), ffmpeg_backend("libx264")};
  }

  std::unique_ptr<Sink> make_video(const EncodeSettings& settings,
                                   const std::string& name = "a.mp4") {
    check_codec_settings(settings, table);
    return make_video_sink({.path = folder / name,
                            .settings = settings,
                            .format = recording.format,
                            .recording = recording,
                            .device = *device,
                            .rules = rules},
                           table);
  }

  /// Why `h264` went to x264.
  std::string reason_for_x264(EncodeSettings settings = {}) {
    settings.codec = "h264";
    const auto sink = make_video(settings);
    EXPECT_EQ(sink->encoder_name(), "libx264");
    return sink->skipped_encoders().at(0).reason;
  }

  std::vector<EncoderBackend> table;
  MemoryAmount granted;
};

TEST_F(Backends, OneWithNoAvCodecWritesEveryContainer) {
  times = {0, 90, 300, 330, 900, 1200, 1500};
  for (const char* name : {"a.mp4", "a.mov", "a.mkv", "a.ts"}) {
    const auto sink = make_video({.codec = "H264_PCM"}, name);
    sink->open();
    feed(*sink, 6);
    finish(*sink);
    EXPECT_EQ(mean_error(decode_raw(folder / name, "yuv420p"), raw_pattern(recording.format, 6)), 0)
        << name;
  }
  EXPECT_EQ(probe(folder / "a.mp4", "frame=pts_time"),
            "0.000000\n0.030000\n0.100000\n0.110000\n0.300000\n0.400000");
  EXPECT_EQ(probe(folder / "a.mkv", "format=duration"), "0.500000");
}

TEST_F(Backends, CaptionsReachEitherKind) {
  const std::shared_ptr<AVFrame> properties = av::make_frame();
  const std::string captions = "\xfcHi\xfc!!";
  std::copy(captions.begin(), captions.end(),
            av_frame_new_side_data(properties.get(), AV_FRAME_DATA_A53_CC, captions.size())->data);
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  const Batch batch = allocate_batch(recording.format, {{.duration = 100, .side_data = properties}},
                                     MemorySpace::kHost, pool, 1);
  for (int plane = 0; plane < 3; ++plane) {
    std::fill_n(batch.planes[plane].data, batch.planes[plane].frame_stride, std::byte{128});
  }
  for (const char* codec : {"h264_pcm", "libx264"}) {
    const auto sink = make_video({.codec = codec});
    sink->open();
    deliver(*sink, batch);
    finish(*sink);
    EXPECT_THAT(ffprobe({"-show_frames", folder / "a.mp4"}), HasSubstr("Closed Captions")) << codec;
    EXPECT_THAT(read_file(folder / "a.mp4"), HasSubstr(captions)) << codec;
  }
}

TEST_F(Backends, AnEncoderStartsWithItsGrantOrElseTheLeast) {
  make_video({})->open();
  EXPECT_EQ(granted.host, 100);
  const auto sink = make_video({});
  EXPECT_EQ(sink->memory_demand().most.host, 900);
  sink->grant_memory({.host = 500});
  sink->open();
  EXPECT_EQ(granted.host, 500);
}

TEST_F(Backends, AStandInServesItsFamilyOnlyWhereNothingIsLost) {
  EXPECT_EQ(make_video({})->encoder_name(), "h264_pcm");
  EXPECT_THAT(make_video({})->skipped_encoders(), IsEmpty());
  EXPECT_EQ(make_video({.codec = "libx264"})->encoder_name(), "libx264");
  EXPECT_EQ(reason_for_x264({.preset = "slow"}), "it has one speed");
  EXPECT_EQ(reason_for_x264({.options = {{"tune", "film"}}}),
            "the `options` are written for libx264");
  recording.format.field_order = FieldOrder::kTopFirst;
  EXPECT_EQ(reason_for_x264(), "it codes no fields");
  recording.format = picture_format("yuv422p");
  EXPECT_EQ(reason_for_x264(), "it does not take yuv422p");
  recording.format = picture_format("yuv420p", 8, 8);
  EXPECT_EQ(reason_for_x264(), "it does not take 8x8");
  recording.format = picture_format("rgb24");
  EXPECT_EQ(make_video({})->encoder_name(), "h264_pcm");
}

TEST_F(Backends, AStandInThatFailsToOpenGivesWayUnlessItWasNamed) {
  table[0].open = [](const EncoderRequest& /*request*/,
                     Device& /*device*/) -> std::unique_ptr<Encoder> {
    throw Error("no session is left");
  };
  EXPECT_EQ(reason_for_x264(), "no session is left");
  EXPECT_THAT(log.text, HasSubstr("encoding in software: no session is left"));
  EXPECT_THAT([&] { make_video({.codec = "h264_pcm"}); },
              ThrowsMessage<Error>("no session is left"));
  EXPECT_THAT(working_encoders(*device, table), ElementsAre("h264: libx264"));
}

TEST_F(Backends, AStandInCanBeDroppedUnlessItWasNamed) {
  EXPECT_FALSE(make_video({.codec = "h264_pcm"})->drop_stand_in("it is too large"));
  const auto sink = make_video({});
  EXPECT_TRUE(sink->drop_stand_in("it is too large"));
  EXPECT_FALSE(sink->drop_stand_in("once more"));
  EXPECT_EQ(sink->encoder_name(), "libx264");
  EXPECT_EQ(sink->skipped_encoders().at(0).reason, "it is too large");
  EXPECT_EQ(sink->memory_demand().least.host, 0);

  sink->open();
  feed(*sink, 6);
  finish(*sink);
  EXPECT_EQ(probe(folder / "a.mp4", "stream=profile"), "High");  // the stand-in's is Baseline
  EXPECT_LT(mean_error(decode_raw(folder / "a.mp4", "yuv420p"), raw_pattern(recording.format, 6)),
            2.5);
}

TEST_F(Backends, OneThatIsNamedRefusesWithTheCause) {
  const auto refuses = [&](EncodeSettings settings, const char* cause) {
    settings.codec = "h264_pcm";
    EXPECT_THAT([&] { make_video(settings); }, ThrowsMessage<UsageError>(HasSubstr(cause)));
  };
  EXPECT_EQ(make_video({.codec = "h264_pcm", .preset = "slow"})->encoder_name(), "h264_pcm");
  refuses({.options = {{"tune", "film"}}}, "h264_pcm takes no `options`");
  refuses({.pixel_format = "yuv444p"}, "cannot encode the pixel_format yuv444p; it takes yuv420p");
  recording.format.field_order = FieldOrder::kTopFirst;
  refuses({}, "h264_pcm cannot encode this output: it codes no fields");
  recording.format = picture_format("yuv420p10");
  refuses({}, "takes only yuv420p, not yuv420p10");
  EXPECT_NO_THROW(make_video({.codec = "h264_pcm", .pixel_format = "yuv420p"}));
  table[0].missing = "it was left out";
  refuses({}, "unknown codec 'h264_pcm' (it was left out)");
}

TEST_F(Backends, AMissingSoftwareEncoderIsNamed) {
  table[0] = ffmpeg_backend("libx999", AV_CODEC_ID_H264);
  EXPECT_EQ(reason_for_x264(), "this FFmpeg was built without it");
  EXPECT_FALSE(make_video({})->skipped_encoders().at(0).is_routine);
  table.pop_back();
  EXPECT_THAT([&] { make_video({}); },
              ThrowsMessage<UsageError>("this FFmpeg has no encoder for h264; it needs libx999"));
}

TEST_F(Backends, OneThatServesOnlyByNameIsListedAfterTheChosenOne) {
  EXPECT_THAT(working_encoders(*device, table), Contains("h264: h264_pcm, libx264"));
  table[0].stand_in_obstacle = [](const EncoderRequest& /*request*/, const Device& target) {
    return unless_cuda(target);
  };
  EXPECT_THAT(working_encoders(*device, table), Contains("h264: libx264, h264_pcm"));
  EXPECT_TRUE(make_video({})->skipped_encoders().at(0).is_routine);
}

/// Enough of a GPU to ask the table about. Nothing can run on it.
class GpuOnPaper final : public CudaDevice {
 public:
  explicit GpuOnPaper(int capability)
      : CudaDevice(kNoMemoryLimit), gpu_{.compute_capability = capability} {}

  const GpuTraits& gpu() const override { return gpu_; }
  void make_current() const override {}
  std::unique_ptr<Stream> make_stream() override { throw Error("no stream"); }
  std::unique_ptr<Event> make_event() override { throw Error("no event"); }

 private:
  Buffer allocate_uncounted(MemorySpace /*space*/, std::size_t /*bytes*/) override {
    throw OutOfMemory("no memory");
  }
  std::size_t free_device_bytes() const override { return 0; }

  GpuTraits gpu_;
};

TEST_F(Backends, NvencIsOfferedOnlyWhatItKeeps) {
  if (avcodec_find_encoder_by_name("hevc_nvenc") == nullptr) GTEST_SKIP() << "FFmpeg lacks NVENC";
  table = {*std::find_if(encoder_backends().begin(), encoder_backends().end(),
                         [](const EncoderBackend& row) { return row.name == "hevc_nvenc"; }),
           ffmpeg_backend("libx265")};
  table[0].open = [](const EncoderRequest& /*request*/,
                     Device& /*device*/) -> std::unique_ptr<Encoder> { throw Error("offered"); };
  const auto verdict = [&](int capability, const EncoderRequest& request) {
    GpuOnPaper gpu(capability);
    const SkippedEncoder skipped = EncoderChoice("hevc", table).open(request, gpu).skipped.at(0);
    EXPECT_FALSE(skipped.is_routine);
    return skipped.reason;
  };
  FrameFormat format = picture_format("yuv420p10");
  EXPECT_EQ(verdict(89, {.format = format}), "offered");
  EXPECT_EQ(verdict(89, {.format = picture_format("yuv420p")}), "offered");
  EXPECT_EQ(verdict(90, {.format = format}), "this GPU has no NVENC");
  EXPECT_THAT(verdict(89, {.format = picture_format("yuv444p")}), HasSubstr("4:2:0"));
  EXPECT_THAT(verdict(89, {.settings = {.crf = 0}, .format = format}), HasSubstr("lossless"));
  EXPECT_THAT(verdict(89, {.format = format, .hdr = {.light = {{1000, 400}}}}), HasSubstr("HDR"));
  format.field_order = FieldOrder::kTopFirst;
  EXPECT_THAT(verdict(89, {.format = format}), HasSubstr("interlaced"));
}

/// Gives empty packets in the order of a B-frame pyramid, with no decoding times.
class PyramidEncoder final : public Encoder {
 public:
  PyramidEncoder() : Encoder("pyramid", AV_CODEC_ID_H264, {}, MemorySpace::kHost) {}

 private:
  int reorder_delay() const override { return 2; }
  void encode_frames(const Batch& /*batch*/, std::int64_t /*first_number*/,
                     const av::PacketConsumer& /*consume*/) override {}

  void flush_frames(const av::PacketConsumer& consume) override {
    for (const int number : {0, 4, 2, 1, 3}) {
      av::Packet packet = av::make_packet();
      packet->pts = number;
      consume(std::move(packet));
    }
  }
};

TEST(PacketTimes, ReorderedPacketsDecodeInOrderAndBeforeTheyAreShown) {
  std::vector<std::array<std::int64_t, 3>> times;
  const av::PacketConsumer keep = [&](av::Packet packet) {
    times.push_back({packet->dts, packet->pts, packet->duration});
  };
  PyramidEncoder encoder;
  encoder.encode({.frames = {{.pts = 100, .duration = 10}, {.pts = 110, .duration = 30}}}, keep);
  encoder.encode({.frames = {{.pts = 140, .duration = 5},
                             {.pts = 145, .duration = 55},
                             {.pts = 200, .duration = 7}}},
                 keep);
  encoder.flush(keep);
  EXPECT_THAT(times, ElementsAre(ElementsAre(80, 100, 10), ElementsAre(90, 200, 7),
                                 ElementsAre(100, 140, 5), ElementsAre(110, 110, 30),
                                 ElementsAre(140, 145, 55)));
}

}  // namespace
}  // namespace framepipe::test
