// The input is an image file. It is decoded, and its EXIF and XMP are carried over to an output.
// A JPEG that the GPU's decoder takes must be one that libjpeg finds whole, with the same samples.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "core/cpu_device.h"
#include "decode/photo/fitting.h"
#include "decode/photo/photo.h"
#include "encode/image/exif.h"
#include "encode/image/panorama.h"
#include "encode/image/xmp.h"
#include "framepipe/error.h"
#include "kernels/jpeg/jpeg.h"
#include "media/call_scope.h"
#include "tests/fuzz/reframings.h"
#include "tests/support/frame_hash.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  constexpr std::size_t kMostBytes = 1 << 20;  // a header can claim gigabytes, which is only slow
  const av::CallScope scope;
  const av::Packet file = av::make_packet();
  av::check(av_new_packet(file.get(), static_cast<int>(size)), "hold an image");
  std::copy_n(data, size, file->data);
  bool is_taken = false;
  try {
    const auto decoder = decode::open_photo(*file, AV_CODEC_ID_PNG);
    const decode::PhotoInfo& info = decoder->info();
    const media::PhotoMetadata& metadata = info.contents.metadata;
    const std::vector<std::uint8_t> completed = encode::exif_with_camera(
        metadata.exif, {{"Maker", "M"}, {.focal_length_35mm = 24, .f_number = 2}}, info.format);
    for (const encode::Reframing& reframing : test::reframings_of(info.format)) {
      std::vector<media::UnreadPart> dropped;
      const std::vector<std::uint8_t> updated =
          encode::updated_exif(metadata.exif, reframing, dropped);
      // Offsets must not move.
      if (!updated.empty() && updated.size() != metadata.exif.size()) std::abort();
      encode::updated_exif(completed, reframing, dropped);
      encode::updated_xmp(metadata.xmp, reframing, dropped);
    }
    if (encode::position_in_exif(encode::exif_without_location(metadata.exif))) std::abort();
    encode::panorama_alone(metadata.xmp);
    if (frame_bytes(info.format) + info.working_bytes > kMostBytes) return 0;
    static const std::unique_ptr<Device> device = open_cpu_device(1);
    const Batch by_kernels = decode::make_scratch_frame(info.format);
    const auto scan = decoder->baseline_scan();
    is_taken = scan && kernels::jpeg::Decoder(*device).decode(*scan, by_kernels);
    const Batch frame = decode::make_scratch_frame(info.format);
    decoder->decode(frame);
    if (is_taken &&
        !(info.damage.empty() && test::hash_frame(frame) == test::hash_frame(by_kernels)))
      std::abort();
  } catch (const Error&) {
    if (is_taken) std::abort();
    return 0;
  }
  return 0;
}
