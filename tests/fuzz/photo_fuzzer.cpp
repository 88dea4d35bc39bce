// The input is a JPEG, PNG or TIFF file, whose EXIF and XMP are carried over to an output.

#include <cstdint>
#include <cstdlib>

#include "decode/demux/image_files.h"
#include "encode/image/exif.h"
#include "encode/image/xmp.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  decode::is_cut_jpeg({data, size});
  decode::find_orientation({data, size});
  const std::vector<std::uint8_t> exif = decode::find_exif({data, size});
  const std::vector<std::uint8_t> updated = updated_exif(exif, {.width = 640, .height = 480});
  if (!updated.empty() && updated.size() != exif.size()) std::abort();  // offsets must not move

  static const test::TempFolder folder;
  test::write_file(folder / "photo", {reinterpret_cast<const char*>(data), size});
  if (upright_xmp_of(folder / "photo").size() > size) std::abort();
  return 0;
}
