#include "encode/image/xmp.h"

#include <string_view>

namespace framepipe {

std::string upright_xmp(std::string xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::size_t name = xmp.find(kName);
  if (name == std::string::npos) return xmp;
  const std::size_t value = xmp.find_first_not_of("=\"'> \t\r\n", name + kName.size());
  if (value != std::string::npos && xmp[value] >= '2' && xmp[value] <= '8') xmp[value] = '1';
  return xmp;
}

}  // namespace framepipe
