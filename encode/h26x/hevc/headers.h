#pragma once

// All of the stream but its coding trees: parameter sets, slice headers and messages.

#include <cstdint>
#include <span>
#include <vector>

#include "encode/h26x/bit_writer.h"
#include "encode/h26x/group.h"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

namespace framepipe::encode::h26x::hevc {

struct Level {
  int idc;  ///< 30 times the level
  bool is_high_tier;

  bool operator==(const Level&) const = default;
};

/// `format`, padded to the size that is coded.
FrameFormat coded_format(FrameFormat format);

/// Whether any level has frames of this size.
bool has_level(const FrameFormat& format);

/// The lowest that the stream fits in. A `crf` is taken for the rate of busy footage, unless a
/// ceiling is lower. A rate past them all gets the highest.
Level choose_level(const Settings& settings);

// These give NAL units, each after a start code.

/// The video, sequence and picture parameter sets.
std::vector<std::uint8_t> parameter_sets(const Settings& settings);

/// Static HDR metadata, for a key frame.
std::vector<std::uint8_t> mastering_display_message(const AVMasteringDisplayMetadata& display);
std::vector<std::uint8_t> light_level_message(const AVContentLightMetadata& light);

/// To follow a slice. `samples` is as CodedPicture's `reconstruction`, for the coded format.
std::vector<std::uint8_t> picture_hash_message(std::span<const std::uint8_t> samples);

/// A picture's slice, of its header and the code of each row of trees.
std::vector<std::uint8_t> slice_unit(BitWriter header,
                                     std::span<const std::vector<std::uint8_t>> rows);

/// The list whose reference gives a picture its temporal vectors.
int colocated_list(const Picture& picture);

/// The start of a picture's slice, up to its entry points. `last_key` is a frame's number.
BitWriter slice_header(const Group& group, std::size_t place, std::int64_t last_key, int slice_qp);

}  // namespace framepipe::encode::h26x::hevc
