#pragma once

#include <string>

namespace framepipe {

/// `xmp` with its orientation reset, whether that is an attribute or an element.
std::string upright_xmp(std::string xmp);

}  // namespace framepipe
