#pragma once

#include <string>

#include "tests/reference/image.h"

namespace framepipe::reference {

/// Empty if every value is within `tolerance`. Otherwise how many are not, where they lie, the
/// first few and the worst.
std::string describe_mismatch(const Image& got, const Image& expected, double tolerance);

double mean_error(const Image& got, const Image& expected);
double root_mean_square_error(const Image& got, const Image& expected);

}  // namespace framepipe::reference
