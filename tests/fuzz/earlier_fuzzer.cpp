// The input is a file that lies where an output goes. It is read as each kind that an earlier run
// may have left: a table of images, a copy of a sidecar, and a partial file. It is also a name.

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "core/bytes.h"
#include "encode/files/numbered_names.h"
#include "encode/files/provenance.h"
#include "encode/sinks/image_table.h"
#include "pipeline/files/sidecars.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string_view bytes = as_text({data, size});

  LineReader table(bytes);
  while (const std::optional<encode::ImageRow> row = encode::read_image_row(table)) {
    if (row->file.empty()) std::abort();
  }

  if (encode::NumberedNames("a1111119", "a2222229").integer_in(bytes).value_or(0) < 0) std::abort();

  LineReader copy(bytes);
  LineReader same(bytes);
  pipeline::is_cut_from(copy, same);
  LineReader copy_again(bytes);
  LineReader nothing(std::string_view{});
  if (pipeline::is_cut_from(copy_again, nothing)) std::abort();

  static const test::TempFolder folder;
  test::write_file(folder / "a.partial.mp4", bytes);
  encode::has_own_bytes(folder / "a.partial.mp4");
  return 0;
}
