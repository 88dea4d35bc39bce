#include "kernels/common/lanczos.h"

#include <numbers>
#include <numeric>

namespace framepipe::kernels {

Buffer upload_lanczos_table(Device& device) {
  constexpr int kLobes = LanczosTable::kTaps / 2;
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  LanczosTable table{};
  for (int phase = 0; phase < LanczosTable::kPhases; ++phase) {
    double weights[LanczosTable::kTaps];
    for (int tap = 0; tap < LanczosTable::kTaps; ++tap) {
      const double distance = tap - (kLobes - 1) - 1.0 * phase / LanczosTable::kPhases;
      weights[tap] = sinc(distance) * sinc(distance / kLobes);
    }
    const double sum = std::accumulate(std::begin(weights), std::end(weights), 0.0);
    for (int tap = 0; tap < LanczosTable::kTaps; ++tap)
      table.phases[phase].tap[tap] = static_cast<float>(weights[tap] / sum);
  }
  return device.upload<LanczosTable>({&table, 1});
}

}  // namespace framepipe::kernels
