#pragma once

namespace framepipe {

/// R, G and B, padded to 16 bytes so that either back end reads them at once.
struct alignas(16) LutColor {
  float channel[4];
};

}  // namespace framepipe
