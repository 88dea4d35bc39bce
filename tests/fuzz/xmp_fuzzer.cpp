// The input is a photo's XMP, and also the XML in which a 360 video gives its place on the sphere.

extern "C" {
#include <libavutil/spherical.h>
}

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "encode/image/panorama.h"
#include "encode/image/xmp.h"
#include "media/ffmpeg.h"
#include "tests/fuzz/reframings.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  static_assert(AV_SPHERICAL_EQUIRECTANGULAR == 0);
  const std::string text(data, data + size);
  media::Recording recording;
  recording.video.side_data[AV_PKT_DATA_SPHERICAL].resize(sizeof(AVSphericalMapping));
  recording.video.boxes = std::make_shared<media::TrackBoxes>(
      media::TrackBoxes{.extensions = {{"uuid", std::string(media::kSphericalUuid) + text}}});

  const FrameFormat stored{.width = 64, .height = 48, .orientation = {size % 4 == 1 ? 1 : 0}};
  for (const encode::Reframing& reframing : test::reframings_of(stored)) {
    std::vector<media::UnreadPart> dropped;
    const std::string updated = encode::updated_xmp(text, reframing, dropped);
    if (updated.empty() && !text.empty() && dropped.empty()) std::abort();
    const auto part = encode::panorama_of(recording, reframing, dropped);
    if (part && !encode::XmpPacket::parse(encode::xmp_of_frame({}, {}, part, reframing)))
      std::abort();
  }
  return 0;
}
