#pragma once

// What the two standards' NAL units have in common.

#include <cstdint>
#include <span>
#include <vector>

#include "core/format.h"
#include "encode/h26x/bit_writer.h"

namespace framepipe::encode::h26x {

/// Appends `bytes`, with a 3 wherever they would seem to hold a start code (7.4.1). They must not
/// follow a 0.
void append_escaped(std::vector<std::uint8_t>& stream, std::span<const std::uint8_t> bytes);

/// Appends a start code, and then `unit`, escaped.
void append_nal_unit(std::vector<std::uint8_t>& stream, std::span<const std::uint8_t> unit);

/// A picture may have only so many bins for its bytes, and so cabac_zero_words may have to follow
/// its slice (7.4.2.10 of H.264, 9.3.2.5 of HEVC). `unit` has its start code.
void append_zero_words(std::vector<std::uint8_t>& unit, std::int64_t bins, std::int64_t raw_bits);

/// The start of the VUI, up to the chroma's location (E.1.1 of H.264, E.2.1 of HEVC).
void describe_samples(BitWriter& bits, const FrameFormat& format);

}  // namespace framepipe::encode::h26x
