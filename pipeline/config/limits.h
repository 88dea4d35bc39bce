#pragma once

#include <cstddef>

namespace framepipe {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{256} << 10;
inline constexpr int kMaxConfigDepth = 16;
/// Keys and values, with each alias counted in full. Their text is held to 16 times the file's
/// limit.
inline constexpr std::size_t kMaxConfigValues = 100'000;
inline constexpr std::size_t kMaxChainStages = 64;
inline constexpr std::size_t kMaxOutputs = 32;
inline constexpr std::size_t kMaxLevels = 64;

}  // namespace framepipe
