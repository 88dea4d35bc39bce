#pragma once

// Made-up clips, and the means to encode them and to decode the result with FFmpeg.

#include <gmock/gmock.h>

#include <climits>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "encode/h26x/group.h"

namespace framepipe::test {

namespace h26x = encode::h26x;

enum class Scene : std::uint8_t {
  kFlight,  ///< textured ground that drifts and turns, with things that cross it
  kCuts,    ///< the same, but of other ground every 11 frames
  kNoise,   ///< every sample is black or white by chance
  kSky,     ///< a faint slope of brightness that drifts
  kFlat,    ///< one colour, which leaps between the extremes every 3 frames
};

/// A standard at one depth.
struct Profile {
  const char* name;
  h26x::Standard standard;
  int depth;
};

inline constexpr Profile kH264{"h264", h26x::Standard::kH264, 8};
inline constexpr Profile kHevc{"hevc", h26x::Standard::kHevc, 8};
inline constexpr Profile kHevc10{"hevc10", h26x::Standard::kHevc, 10};

inline std::ostream& operator<<(std::ostream& stream, const Profile& profile) {
  return stream << profile.name;
}

struct Clip {
  Scene scene = Scene::kFlight;
  int width = 160;
  int height = 96;
  int frames = 20;
  double speed = 1;        ///< of the motion
  int black_frames = 0;    ///< at the start
  int frozen_frames = 0;   ///< at the start, which are all the same
  int sky_from = INT_MAX;  ///< the first frame that is of the sky, whatever the scene
  int repeats = 1;         ///< how many times each frame is shown

  /// Luma and then chroma, as FFmpeg's raw video. The same clip always has the same samples.
  std::string frame(int shown, int depth) const;
  h26x::Settings settings(const Profile& profile, double crf = 23) const;
};

/// Its second cut is too soon after the first to be a key frame, so a P-frame is nearly all intra.
inline constexpr Clip kSecondCut{
    .width = 560, .height = 288, .frames = 6, .black_frames = 1, .sky_from = 3};

struct EncodeOptions {
  int batch = 4;
  bool has_least_memory = false;
  std::size_t most_pictures = SIZE_MAX;  ///< the consumer throws if it is given more
};

struct EncodedClip {
  std::string stream;          ///< with its parameter sets
  std::string reconstruction;  ///< frame after frame as they are shown, if the settings keep it
  std::vector<h26x::CodedPicture> pictures;  ///< in decoding order
  MemoryDemand demand;

  std::vector<std::int64_t> key_frames() const;
};

EncodedClip encode_clip(const Clip& clip, const h26x::Settings& settings, Device& device,
                        EncodeOptions options = {});

/// FFmpeg's frames. Throws if it finds any fault in the stream, or a wrong picture hash.
std::string decode_strictly(const std::string& stream, h26x::Standard standard);

/// The same, by another decoder of HEVC.
std::string decode_with_libde265(const std::string& stream);

/// The farthest that a vector points up or down, in samples.
double longest_vertical_vector(const EncodedClip& encoded);

/// Of all the samples, in decibels.
double psnr(const Clip& clip, const std::string& frames, int depth);

/// Raw video's samples.
std::vector<int> samples_of(const std::string& frames, int depth);

/// A clip and settings that reach some corner of the encoder.
struct Corner {
  std::string name;
  Clip clip;
  h26x::Settings settings;
};

inline std::ostream& operator<<(std::ostream& stream, const Corner& corner) {
  return stream << corner.name;
}

std::vector<Corner> corners(const Profile& profile);

}  // namespace framepipe::test
