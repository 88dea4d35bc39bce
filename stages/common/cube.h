#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "kernels/lut/lut.h"

namespace framepipe::stages {

inline constexpr int kMaxCurveSize = 65536;
inline constexpr int kMaxLatticeSize = 129;
inline constexpr std::size_t kMaxCubeBytes = std::size_t{128} << 20;

struct CubeTable {
  int size = 0;  ///< along each axis; 0 if the file has no such table
  std::array<double, 3> domain_min{0, 0, 0};
  std::array<double, 3> domain_max{1, 1, 1};
  std::vector<kernels::LutColor> colors;
};

/// A colour lookup table in Adobe's or DaVinci Resolve's .cube format.
struct Cube {
  CubeTable curves;   ///< 1D; applied first if there are both
  CubeTable lattice;  ///< 3D; red runs fastest
};

/// Throws a UsageError that starts with `name` and the line.
Cube parse_cube(std::string_view bytes, std::string_view name);
Cube read_cube(const std::filesystem::path& path);

}  // namespace framepipe::stages
