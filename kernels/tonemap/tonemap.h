#pragma once

#include "core/device.h"
#include "kernels/common/map_pixels.h"
#include "kernels/convert/light.h"

namespace framepipe::kernels {

/// From HDR code values to those of SDR BT.709.
struct TonemapPixels {
  using LightCurve = Curve<1024>;

  static constexpr bool kInterpolatesChroma = false;

  /// All light is dimmed by this, to make room for highlights. It puts middle grey where an SDR
  /// camera does.
  static constexpr float kDimming = 0.7F;
  /// Dimmed light up to this share of SDR's white is shown as it is.
  static constexpr float kHighlightKnee = 0.4F;
  /// Likewise for the way from grey to the edge of BT.709's gamut.
  static constexpr float kGamutKnee = 0.96F;

  FloatColorMap to_rgb;
  const LightCurve* to_light = nullptr;
  FloatColorMap to_bt709;  ///< in linear light, with SDR's white at 1
  FloatColorMap to_codes;
  bool is_hlg = false;

  template <int N>
  FRAMEPIPE_HD void apply(int /*frame*/, int /*y*/, int /*x*/, Pixels<N>& pixels) const {
    transform(to_rgb, pixels);
    FRAMEPIPE_UNROLL
    for (auto& channel : pixels) channel = to_light->at(channel);
    transform(to_bt709, pixels);
    if (is_hlg) show_scene_light(pixels);
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) fit_to_sdr(pixels[0][i], pixels[1][i], pixels[2][i]);
    FRAMEPIPE_UNROLL
    for (auto& channel : pixels) {
      channel = make_vec<float, N>(
          [&](int i) { return power(most(channel[i], kDarkest), 1 / kDisplayGamma); });
    }
    transform(to_codes, pixels);
  }

 private:
  /// Keeps black from dividing by zero.
  static constexpr float kDarkest = 1e-20F;

  /// What to multiply `value` by, so that from `knee` on it bends toward 1 and never gets there.
  FRAMEPIPE_HD static float roll_off_gain(float value, float knee) {
    const float past = most(value - knee, 0);
    return 1 - quotient(past * past, (1 - knee + past) * most(value, knee));
  }

  /// HLG's OOTF.
  template <int N>
  FRAMEPIPE_HD static void show_scene_light(Pixels<N>& pixels) {
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const float luminance = bt709_luma(pixels[0][i], pixels[1][i], pixels[2][i]);
      const float gain = power(most(luminance, kDarkest), kHlgSystemGamma - 1);
      FRAMEPIPE_UNROLL_SHORT
      for (auto& channel : pixels) channel[i] *= gain;
    }
  }

  /// Moves a colour toward the grey of its luminance until it is in gamut, and dims it until its
  /// brightest channel fits, both of which keep its hue. What is dimmed much also pales, since a
  /// sun that stayed orange would not look bright.
  FRAMEPIPE_HD static void fit_to_sdr(float& red, float& green, float& blue) {
    const float grey = most(bt709_luma(red, green, blue), kDarkest);
    const float purity = 1 - quotient(least(red, least(green, blue)), grey);
    const float kept = roll_off_gain(purity, kGamutKnee);
    const float brightest = grey + kept * (most(red, most(green, blue)) - grey);
    const float gain = roll_off_gain(brightest, kHighlightKnee);
    const float cube = (1 - gain) * (1 - gain) * (1 - gain);
    const float paling = cube * cube;
    const float scale = gain * (1 - paling) * kept;
    const float offset = gain * ((1 - paling) * (1 - kept) * grey + paling * brightest);
    red = red * scale + offset;
    green = green * scale + offset;
    blue = blue * scale + offset;
  }
};

/// Maps HLG or PQ frames to the same format in SDR BT.709.
class Tonemapper {
 public:
  /// `white_nits` is the light of reference white.
  Tonemapper(const FrameFormat& from, const FrameFormat& to, double white_nits, Device& device);

  void run(Stream& stream, const Batch& input, const Batch& output) const;

 private:
  Buffer curve_;
  TonemapPixels map_;
};

}  // namespace framepipe::kernels
