#include <gtest/gtest.h>

#include <cstring>
#include <optional>
#include <vector>

#include "core/cpu_device.h"
#include "encode/codec/choice.h"
#include "encode/negotiation.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::test {
namespace {

class LowDelay : public testing::TestWithParam<const char*> {};

TEST_P(LowDelay, APacketComesOutOfTheCallThatTookItsFrame) {
  const av::CallScope scope;
  try {
    encode::check_codec_settings({.codec = GetParam()});
  } catch (const UsageError& missing) {
    GTEST_SKIP() << missing.what();
  }
  const auto device = open_cpu_device(2, kNoMemoryLimit);
  const encode::EncoderChoice choice(GetParam());
  const FrameFormat picture{.width = 128, .height = 96, .chroma_shift_x = 1, .chroma_shift_y = 1};
  for (const encode::EncodeSettings& settings : {encode::EncodeSettings{}, {.bitrate = 200'000}}) {
    const encode::ChosenEncoder chosen =
        choice.open({.settings = settings,
                     .format = encode::encodable_format(choice.backend(), picture, false),
                     .threads = 4,
                     .low_delay = true},
                    *device, std::nullopt);
    encode::Encoder& encoder = *chosen.encoder;
    encoder.start(encoder.memory_demand().most);
    BufferPool pool = device->make_pool(MemorySpace::kHost);
    int frames = 0;
    int packets = 0;
    for (const int size : {1, 1, 3, 1}) {
      Batch batch = allocate_batch(encoder.format(), std::vector<FrameInfo>(size),
                                   MemorySpace::kHost, pool, size);
      for (FrameInfo& frame : batch.frames) frame = {.pts = frames++, .duration = 1};
      for (int plane = 0; plane < batch.format.plane_count(); ++plane)
        std::memset(batch.planes[plane].data, 1, batch.planes[plane].frame_stride * size);
      encoder.encode(batch, [&](av::Packet packet) {
        EXPECT_EQ(packet->pts, packets++);
        EXPECT_EQ(packet->dts, packet->pts);
      });
      EXPECT_EQ(packets, frames);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, LowDelay,
                         testing::Values("libx264", "libx265", "h264_framepipe", "hevc_framepipe",
                                         "libvpx-vp9", "libaom-av1", "mjpeg", "prores"));

}  // namespace
}  // namespace framepipe::test
