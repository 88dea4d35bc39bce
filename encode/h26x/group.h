#pragma once

// What the parts of an encoder hand each other: its settings, and groups of pictures.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/format.h"
#include "encode/h26x/lookahead_kernels.h"

namespace framepipe::encode::h26x {

/// How much of the search is done, for x264's three fastest presets.
enum class Effort : std::uint8_t { kUltrafast, kSuperfast, kVeryfast };

enum class Standard : std::uint8_t { kH264, kHevc };

inline constexpr int kMaxQp = 51;

struct Settings {
  /// A ceiling on the rate holds for a decoder that buffers this long.
  static constexpr int kBufferSeconds = 2;
  /// A longer one would need more references than the usual levels have room for at 1080p.
  static constexpr int kLongestGroup = 8;

  Standard standard = Standard::kH264;
  FrameFormat format;  ///< 4:2:0, with even sides
  Rational frame_rate{30, 1};
  /// As the `crf` key. Without it, `bitrate` is the average to reach; with it, a ceiling.
  std::optional<double> crf = 18;
  std::optional<std::int64_t> bitrate;  ///< bits a second
  int gop = 250;                        ///< the most frames from one key frame to the next
  Effort effort = Effort::kVeryfast;
  /// No B-frames and no look-ahead, so that a frame's packet comes out of the call that took it.
  bool zero_delay = false;
  /// Gives each coded picture what a decoder must make of it. This is slow, and meant for tests.
  bool keeps_reconstruction = false;
  /// Writes HEVC's picture hashes, for a decoder to check. This too is slow.
  bool writes_hashes = false;

  int longest_group() const { return zero_delay ? 1 : std::min(kLongestGroup, gop); }

  /// The layers of B-frames in the longest group, which is how far frames are reordered.
  int reordering_depth() const { return std::bit_width(longest_group() - 1U); }
};

/// A source frame and the look-ahead's findings, as a FrameLayout describes them.
struct Frame {
  std::int64_t number = 0;  ///< in the order that they are shown, from 0
  Buffer memory;
};

enum class PictureType : std::uint8_t { kI, kP, kB };

struct Picture {
  /// In `references`: the anchor of the group before, and none.
  static constexpr int kLastAnchor = -1;
  static constexpr int kNone = -2;

  Frame frame;
  PictureType type = PictureType::kI;
  int layer = 0;  ///< 0 for the anchor; a B-frame's references are in lower layers
  bool is_reference = true;
  /// The earlier and the later, as places in the group. An I-frame that only ends a long GOP has an
  /// earlier one too, which the look-ahead follows so that quality does not jump there.
  std::array<int, 2> references{kNone, kNone};
  FrameCosts costs{};
  int qp = 0;  ///< times kOne, before each cell's offset

  int mean_qp(int cells) const {
    return (qp + static_cast<std::int32_t>(costs.qp_offsets) / cells + kOne / 2) / kOne;
  }

  /// The quantizer that its slice starts with.
  int slice_qp(int cells) const { return clamp(mean_qp(cells), 0, kMaxQp); }
};

/// An anchor, which is an I-frame or a P-frame, and the pyramid of B-frames shown before it. They
/// are in the order that they are decoded. Groups wait only for each other's anchors, so several
/// can be coded at once.
struct Group {
  std::vector<Picture> pictures;
  Frame last_anchor;

  /// What one of a picture's `references` names; null for none.
  const Frame* frame_at(int place) const {
    if (place == Picture::kNone) return nullptr;
    return place == Picture::kLastAnchor ? &last_anchor : &pictures[place].frame;
  }

  /// Whether a picture from `place` on, in this group or the next, is predicted from `frame`.
  bool needs(std::int64_t frame, std::size_t place) const {
    for (; place < pictures.size(); ++place) {
      for (const int reference : pictures[place].references) {
        if (frame_at(reference) != nullptr && frame_at(reference)->number == frame) return true;
      }
    }
    return frame == pictures.front().frame.number;
  }

  int layer_count() const {
    int count = 0;
    for (const Picture& picture : pictures) count = std::max(count, picture.layer + 1);
    return count;
  }
};

struct CodedPicture {
  std::int64_t number = 0;  ///< its frame's
  bool is_key = false;
  std::vector<std::uint8_t> bytes;  ///< NAL units, each after a start code
  /// If the settings keep it: luma and then chroma, with no gaps between rows. Samples of more
  /// than 8 bits take two bytes.
  std::vector<std::uint8_t> reconstruction;
};

}  // namespace framepipe::encode::h26x
