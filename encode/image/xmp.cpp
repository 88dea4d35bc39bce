#include "encode/image/xmp.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <array>
#include <fstream>

namespace framepipe {
namespace {

/// As an attribute or as an element.
std::string with_orientation_reset(std::string xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::size_t name = xmp.find(kName);
  if (name == std::string::npos) return xmp;
  const std::size_t value = xmp.find_first_not_of("=\"'> \t\r\n", name + kName.size());
  if (value != std::string::npos && xmp[value] >= '2' && xmp[value] <= '8') xmp[value] = '1';
  return xmp;
}

}  // namespace

std::string upright_xmp_of(const std::filesystem::path& photo) {
  constexpr int kStartOfImage = 0xffd8;
  constexpr int kApplication1 = 0xffe1;
  constexpr int kStartOfScan = 0xffda;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(photo, ignored)) return {};

  std::ifstream file(photo, std::ios::binary);
  std::array<char, 4> header{};
  if (!file.read(header.data(), 2) || AV_RB16(header.data()) != kStartOfImage) return {};
  while (file.read(header.data(), header.size()) && header[0] == '\xff') {
    const int marker = AV_RB16(header.data());
    const int length = AV_RB16(&header[2]) - 2;
    if (marker == kStartOfScan || length < 0) break;
    std::string content(length, '\0');
    if (file.read(content.data(), length) && marker == kApplication1 &&
        content.starts_with(kXmpPreamble)) {
      return with_orientation_reset(content.substr(kXmpPreamble.size()));
    }
  }
  return {};
}

}  // namespace framepipe
