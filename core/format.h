#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/numeric.h"
#include "framepipe/array.h"

namespace framepipe {

inline constexpr int kMaxPlanes = 4;
inline constexpr int kMaxFrameSide = 16384;

FRAMEPIPE_HD constexpr int size_of(SampleType type) {
  return type == SampleType::kU8 ? 1 : type == SampleType::kU16 ? 2 : 4;
}

/// Plane order is Y, or Y U V, or R G B; alpha, if any, comes last.
enum class ColorModel : std::uint8_t { kGray, kYuv, kRgb };

/// Stages see only kPlanar. The others occur only in a decoder's output or an encoder's input.
enum class Layout : std::uint8_t {
  kPlanar,      ///< a plane for each component, values in the low bits
  kSemiPlanar,  ///< Y, then U and V interleaved; past 8 bits, values in the high bits (NV12, P010)
  kPacked,      ///< every component interleaved in one plane, values in the low bits (RGB24)
};

enum class FieldOrder : std::uint8_t { kProgressive, kTopFirst, kBottomFirst };

/// Colour description, as ITU-T H.273 code points (which FFmpeg's enumerations also use).
struct ColorTags {
  static constexpr int kRgbMatrix = 0;
  static constexpr int kBt709 = 1;
  static constexpr int kUnspecified = 2;
  static constexpr int kBt601 = 6;
  static constexpr int kBt2020 = 9;
  static constexpr int kLinearTransfer = 8;
  static constexpr int kPqTransfer = 16;
  static constexpr int kHlgTransfer = 18;

  int matrix = kUnspecified;
  int primaries = kUnspecified;
  int transfer = kUnspecified;
  int chroma_location = 0;  ///< H.273's value plus one; 0 is unspecified
  bool full_range = false;

  bool is_hdr() const { return transfer == kPqTransfer || transfer == kHlgTransfer; }
  bool operator==(const ColorTags&) const = default;
};

/// How to show a stored frame: mirror it left to right if `mirrored`, then turn it clockwise.
struct Orientation {
  int quarter_turns = 0;
  bool mirrored = false;

  bool swaps_axes() const { return quarter_turns % 2 != 0; }
  bool operator==(const Orientation&) const = default;
};

enum class Wavelet : std::uint8_t { kCdf97, kCdf53 };

/// Marks the first `planes` planes as float coefficients, and says how to draw or invert them.
struct Coefficients {
  int planes = 0;
  int wavelet_levels = 0;  ///< 0 for the difference of two pyramid levels
  Wavelet wavelet = Wavelet::kCdf97;
  float gain = 1;

  bool operator==(const Coefficients&) const = default;
};

/// One plane of one frame. `width` counts samples, so an interleaved plane is wider than its
/// picture.
struct PlaneShape {
  int width = 0;
  int height = 0;
  SampleType type = SampleType::kU8;

  bool operator==(const PlaneShape&) const = default;
};

/// The nominal black and white code values of luma (or of R, G and B).
struct CodeRange {
  int lo = 0;
  int hi = 255;
};

/// The properties that every frame of a video stream shares.
struct FrameFormat {
  int width = 0;
  int height = 0;
  ColorModel model = ColorModel::kYuv;
  int depth = 8;
  int chroma_shift_x = 0;  ///< log2 of the subsampling; 0 unless the model is kYuv
  int chroma_shift_y = 0;
  bool has_alpha = false;
  Layout layout = Layout::kPlanar;
  ColorTags color;
  Orientation orientation;
  Rational sample_aspect{1, 1};
  FieldOrder field_order = FieldOrder::kProgressive;
  std::optional<Coefficients> coefficients;

  /// The number of components, not counting alpha.
  int color_planes() const { return model == ColorModel::kGray ? 1 : 3; }
  int plane_count() const;
  bool is_chroma(int plane) const {
    return model == ColorModel::kYuv && (plane == 1 || plane == 2);
  }
  PlaneShape plane_shape(int plane) const;

  /// A pixel's width over its height, which is 1 unless it is known.
  double pixel_aspect() const {
    return sample_aspect.num > 0 && sample_aspect.den > 0 ? sample_aspect.value() : 1;
  }

  int max_value() const { return (1 << depth) - 1; }
  int mid_value() const { return 1 << (depth - 1); }
  CodeRange nominal_range() const;

  /// FFmpeg's name for the model, subsampling, depth and layout, less the byte order: `yuv420p10`.
  std::string pixel_format_name() const;

  /// For people: `3840x2160 yuv420p10, limited range`.
  std::string describe() const;

  bool operator==(const FrameFormat&) const = default;
};

/// `base` with the model, subsampling, depth and alpha that an FFmpeg-style name such as
/// `yuv422p10le`, `gray16` or `rgb24` gives, always planar. Empty if the name is not one of those.
std::optional<FrameFormat> with_pixel_format(FrameFormat base, std::string_view name);

}  // namespace framepipe
