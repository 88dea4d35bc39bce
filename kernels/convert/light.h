#pragma once

#include <cmath>

#include "core/format.h"
#include "kernels/common/math.h"
#include "kernels/convert/color.h"

/// What a frame's R, G and B mean as light: its transfer function and its primaries.
namespace framepipe::kernels {

/// The light of a white page in HDR, by ITU-R BT.2408.
inline constexpr float kReferenceWhiteNits = 203;

/// The exponent of an SDR display, by ITU-R BT.1886.
inline constexpr float kDisplayGamma = 2.4F;

/// A display of 1000 nits shows HLG's scene light to this power.
inline constexpr float kHlgSystemGamma = 1.2F;

/// Converts between a channel's signal, from 0 to 1, and linear light, in which reference white is
/// 1. For HLG that is the scene's light, and for the others the display's. An unknown transfer is
/// taken for SDR video's.
struct Transfer {
  int tag = ColorTags::kBt709;

  FRAMEPIPE_HD float to_light(float signal) const {
    if (tag == ColorTags::kPqTransfer) {
      // The standard's form loses half of a float's digits to cancellation.
      const float below_one = -std::expm1(std::log(signal) / kPqM2);
      const float ratio = most(1 - kPqC1 - below_one, 0) / (1 - kPqC1 + kPqC3 * below_one);
      return std::pow(ratio, 1 / kPqM1) * kPqPeak;
    }
    if (tag == ColorTags::kHlgTransfer) {
      return kHlgPeak * (signal <= 0.5F ? signal * signal / 3
                                        : (std::exp((signal - kHlgC) / kHlgA) + kHlgB) / 12);
    }
    if (tag == kSrgb)
      return signal <= 0.04045F ? signal / 12.92F : std::pow((signal + 0.055F) / 1.055F, 2.4F);
    return std::pow(signal, gamma());
  }

  FRAMEPIPE_HD float to_signal(float light) const {
    if (tag == ColorTags::kPqTransfer) {
      const float root = std::pow(light / kPqPeak, kPqM1);
      return std::exp(kPqM2 * std::log1p((1 - kPqC1) * (root - 1) / (1 + kPqC3 * root)));
    }
    if (tag == ColorTags::kHlgTransfer) {
      const float scene = light / kHlgPeak;
      return scene <= 1.0F / 12 ? std::sqrt(3 * scene)
                                : kHlgA * std::log(12 * scene - kHlgB) + kHlgC;
    }
    if (tag == kSrgb)
      return light <= 0.0031308F ? light * 12.92F : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F;
    return std::pow(light, 1 / gamma());
  }

 private:
  // H.273's code points.
  static constexpr int kGamma22 = 4;
  static constexpr int kGamma28 = 5;
  static constexpr int kSrgb = 13;

  // ITU-R BT.2100, tables 4 and 5.
  static constexpr float kPqM1 = 2610.0F / 16384;
  static constexpr float kPqM2 = 2523.0F / 32;
  static constexpr float kPqC1 = 3424.0F / 4096;
  static constexpr float kPqC3 = 2392.0F / 128;
  static constexpr float kPqPeak = 10000 / kReferenceWhiteNits;
  static constexpr float kHlgA = 0.17883277F;
  static constexpr float kHlgB = 0.28466892F;
  static constexpr float kHlgC = 0.55991073F;
  static constexpr float kHlgPeak = 3.7741182F;  ///< puts reference white at a signal of 0.75

  FRAMEPIPE_HD float gamma() const {
    if (tag == ColorTags::kLinearTransfer) return 1;
    return tag == kGamma22 ? 2.2F : tag == kGamma28 ? 2.8F : kDisplayGamma;
  }
};

/// From linear R, G and B to CIE XYZ. Primaries that are not known here are taken for BT.2020's if
/// the transfer is HDR, and else for BT.709's.
ColorMap xyz_from_rgb(const ColorTags& tags);

/// From linear R, G and B of the tags' primaries to BT.709's.
ColorMap bt709_from_rgb(const ColorTags& tags);

/// The linear R, G and B of a black body at `kelvin`, from 2000 to 15000, with a luminance of 1.
std::array<double, 3> black_body_color(double kelvin, const ColorTags& tags);

}  // namespace framepipe::kernels
