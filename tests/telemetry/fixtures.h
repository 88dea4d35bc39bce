#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "media/recording.h"

namespace framepipe::test {

/// 2022-08-07 13:40:40, in seconds since 1970.
inline constexpr double kTakeOff = 1659879640;

inline testing::AssertionResult is_at(const media::Fix& fix, double latitude, double longitude,
                                      std::optional<double> altitude = std::nullopt) {
  if (!fix.position) return testing::AssertionFailure() << "there is no position";
  const media::Position& got = *fix.position;
  constexpr double kNone = -1e9;
  if (std::abs(got.latitude - latitude) < 1e-7 && std::abs(got.longitude - longitude) < 1e-7 &&
      std::abs(got.altitude_m.value_or(kNone) - altitude.value_or(kNone)) < 1e-3) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it is at " << got.latitude << ", " << got.longitude << ", "
                                     << testing::PrintToString(got.altitude_m);
}

}  // namespace framepipe::test
