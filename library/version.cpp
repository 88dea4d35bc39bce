#include "framepipe/version.h"

namespace framepipe {

std::string_view version() { return FRAMEPIPE_VERSION; }

}  // namespace framepipe
