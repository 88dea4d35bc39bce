// The input is a JPEG, PNG or TIFF file, whose EXIF and XMP are carried over to an output.

#include <cstdint>
#include <cstdlib>

#include "decode/demux/photo.h"
#include "encode/image/exif.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  decode::is_cut_jpeg({data, size});
  decode::find_orientation({data, size});
  decode::is_animated_webp({data, size});
  const media::PhotoMetadata metadata = decode::find_metadata({data, size});
  const std::vector<std::uint8_t>& exif = metadata.exif;
  const std::vector<std::uint8_t> updated =
      encode::updated_exif(exif, {.width = 640, .height = 480});
  if (!updated.empty() && updated.size() != exif.size()) std::abort();  // offsets must not move
  if (encode::upright_xmp(metadata.xmp).size() != metadata.xmp.size()) std::abort();
  return 0;
}
