#pragma once

// The levels and tiers of HEVC and AV1, which say what a decoder must be able to do.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace framepipe::encode {

/// A decoder's buffer holds a second at these rates.
struct LevelLimits {
  int idc;  ///< the number that the stream has for the level
  std::int64_t samples;
  int side;
  std::int64_t samples_per_second;
  int main_kilobits_per_second;
  int high_kilobits_per_second;  ///< 0 if the level has no high tier

  bool holds_frame(int width, int height) const {
    return std::int64_t{width} * height <= samples && std::max(width, height) <= side;
  }
};

/// H.265, Tables A.8 and A.9. A side is at most the root of 8 times the samples.
inline constexpr LevelLimits kHevcLevels[] = {{30, 36864, 543, 552960, 128, 0},
                                              {60, 122880, 991, 3686400, 1500, 0},
                                              {63, 245760, 1402, 7372800, 3000, 0},
                                              {90, 552960, 2103, 16588800, 6000, 0},
                                              {93, 983040, 2804, 33177600, 10000, 0},
                                              {120, 2228224, 4222, 66846720, 12000, 30000},
                                              {123, 2228224, 4222, 133693440, 20000, 50000},
                                              {150, 8912896, 8444, 267386880, 25000, 100000},
                                              {153, 8912896, 8444, 534773760, 40000, 160000},
                                              {156, 8912896, 8444, 1069547520, 60000, 240000},
                                              {180, 35651584, 16888, 1069547520, 60000, 240000},
                                              {183, 35651584, 16888, 2139095040, 120000, 480000},
                                              {186, 35651584, 16888, 4278190080, 240000, 800000}};

/// AV1, Annex A.3, from level 4.0 on. Both sides are held to the limit on the height, which is the
/// lower.
inline constexpr LevelLimits kAv1Levels[] = {{8, 2359296, 3456, 70778880, 12000, 30000},
                                             {9, 2359296, 3456, 141557760, 20000, 50000},
                                             {12, 8912896, 4352, 267386880, 30000, 100000},
                                             {13, 8912896, 4352, 534773760, 40000, 160000},
                                             {14, 8912896, 4352, 1069547520, 60000, 240000},
                                             {16, 35651584, 8704, 1069547520, 60000, 240000},
                                             {17, 35651584, 8704, 2139095040, 100000, 480000},
                                             {18, 35651584, 8704, 4278190080, 160000, 800000}};

/// The lowest of `levels` that holds such a stream in either tier, or else the highest.
inline const LevelLimits& lowest_level(std::span<const LevelLimits> levels, int width, int height,
                                       double frame_rate, double kilobits_per_second) {
  return *std::find_if(levels.begin(), levels.end() - 1, [&](const LevelLimits& level) {
    return level.holds_frame(width, height) &&
           frame_rate * width * height <= static_cast<double>(level.samples_per_second) &&
           kilobits_per_second <=
               std::max(level.main_kilobits_per_second, level.high_kilobits_per_second);
  });
}

/// Few decoders have level 6, so a guess never asks for more than 5.2 has.
inline constexpr double kMostGuessedKilobits = 240000;

/// What detailed footage may need each second at a `crf`. A stream's level is set before any
/// picture is coded, and so rests on this guess.
inline double guessed_kilobits(double samples_per_second, double crf) {
  constexpr double kBitsPerSampleAt18 = 0.6;
  constexpr double kCrfPerHalving = 5;
  const double bits = kBitsPerSampleAt18 * std::exp2((18 - crf) / kCrfPerHalving);
  return std::min(samples_per_second * bits / 1000, kMostGuessedKilobits);
}

}  // namespace framepipe::encode
