#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/device.h"
#include "kernels/common/crew.h"
#include "kernels/common/map_pixels.h"
#include "kernels/thumbnail/thumbnail.h"
#include "kernels/tone/smoother.h"

/// Exposure, white balance and contrast act on R, G and B alone, so they make one curve for each.
/// Saturation is a part of the matrix back to code values. Automatic settings give each frame its
/// own curves, which are made on the device.
namespace framepipe::kernels {

inline constexpr double kNeutralKelvin = 6500;

struct AdjustSpec {
  double exposure = 0;  ///< in stops
  double contrast = 1;
  double saturation = 1;
  double kelvin = kNeutralKelvin;  ///< of the light that is to look white
  double tint = 0;                 ///< stops of green to take away
  double max_balancing = 0;        ///< in stops between any two channels
  double max_brightening = 0;      ///< in stops
  double max_enriching = 1;        ///< a gain in saturation
  double smooth_seconds = 0;

  bool is_automatic() const {
    return max_balancing > 0 || max_brightening > 0 || max_enriching > 1;
  }
  bool operator==(const AdjustSpec&) const = default;
};

/// What a frame asks for by itself, as the natural logarithms of gains. They are kept as
/// table entries, for a TableSmoother.
struct AutomaticGains {
  static constexpr int kEntries = 4;
  static constexpr float kUnit = 8192;
  static constexpr float kZero = 32768;

  std::uint16_t red;   ///< against green
  std::uint16_t blue;  ///< likewise
  std::uint16_t brightening;
  std::uint16_t enriching;

  FRAMEPIPE_HD static std::uint16_t entry_of(float log) {
    return static_cast<std::uint16_t>(to_code(kZero + log * kUnit, UINT16_MAX));
  }
  FRAMEPIPE_HD static float gain_of(std::uint16_t entry) {
    return std::exp((static_cast<float>(entry) - kZero) / kUnit);
  }
};

/// One cell's evidence for AutomaticGains.
struct CellSurvey {
  static constexpr int kBins = 32;

  float greyness;  ///< a sum of weights; the next two are sums of weighted casts
  float red;
  float blue;
  WeightedMean saturation;
  int spots;
  /// A histogram of the spots' brightest channels, with a byte for each bin.
  std::uint32_t peaks[kBins / 4];

  FRAMEPIPE_HD int count_in(int bin) const { return peaks[bin / 4] >> (bin % 4 * 8) & 255; }

  /// Makes all but the histogram the sum of the crew's.
  FRAMEPIPE_HD void join(Crew crew) {
    greyness = crew.sum(greyness);
    red = crew.sum(red);
    blue = crew.sum(blue);
    saturation = crew.sum(saturation);
    spots = crew.sum(spots);
  }
};

/// A spot is likely a grey surface if it is bright but not clipped, has the colour of some daylight
/// or lamp, and has texture. That leaves out grass, sky and water, which fool a plain mean.
struct SurveyCell {
  static constexpr float kMiddleWarmth = 0.15F;  ///< ln(R / B) of the signals; about 5300 K
  static constexpr float kWarmthRadius = 0.8F;
  static constexpr float kGreenRadius = 0.2F;  ///< of ln(G / sqrt(R B))
  static constexpr float kFullRoughness = 0.01F;

  CellGrid grid;
  const Thumbnail* thumbnails;
  CellSurvey* surveys;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    CellSurvey survey{};
    thumbnails[frame].share_spots(crew, grid, cell, [&](const Spot& spot, float roughness) {
      const float peak = spot.mean.peak();
      const int bin = std::min(static_cast<int>(peak * CellSurvey::kBins), CellSurvey::kBins - 1);
      FRAMEPIPE_UNROLL
      for (int word = 0; word < CellSurvey::kBins / 4; ++word)
        survey.peaks[word] += word == bin / 4 ? 1U << (bin % 4 * 8) : 0;
      ++survey.spots;
      survey.saturation.merge({peak - spot.mean.floor(), peak}, 1);

      constexpr float kDarkest = 0.01F;
      const float green = most(spot.mean[1], kDarkest);
      const float red = std::log(most(spot.mean[0], kDarkest) / green);
      const float blue = std::log(most(spot.mean[2], kDarkest) / green);
      const float warmth = red - blue - kMiddleWarmth;
      const float greenness = (red + blue) / 2;
      const float weight = spot.luma * spot.luma * spot.luma * spot.luma *
                           smoothstep(1, 0.95F, peak) * least(roughness / kFullRoughness, 1) *
                           bell(warmth * warmth, kWarmthRadius) *
                           bell(greenness * greenness, kGreenRadius);
      survey.greyness += weight;
      survey.red += weight * red;
      survey.blue += weight * blue;
    });
    survey.join(crew);
    FRAMEPIPE_UNROLL
    for (std::uint32_t& word : survey.peaks) word = crew.sum(word);
    surveys[frame * grid.cells() + cell] = survey;
  }
};

struct ChooseGains {
  /// The weight, for each spot, of the guess that there is no cast. It rules where nothing is grey.
  static constexpr float kDoubt = 0.0003F;
  /// Brightening takes the level that this share of the spots pass, up to `kHighlightLevel`.
  static constexpr float kHighlightShare = 0.02F;
  static constexpr float kHighlightLevel = 0.85F;
  /// Enriching takes the mean of HSV's saturation, weighted by value, up to this.
  static constexpr float kLivelySaturation = 0.25F;

  int cells;
  float gamma;            ///< SdrView's
  float max_balancing;    ///< as a logarithm
  float max_brightening;  ///< likewise
  float max_enriching;    ///< likewise
  const CellSurvey* surveys;
  AutomaticGains* gains;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int /*item*/) const {
    const CellSurvey* survey = surveys + frame * cells;
    CellSurvey all{};
    crew.share(cells, [&](int cell) {
      all.greyness += survey[cell].greyness;
      all.red += survey[cell].red;
      all.blue += survey[cell].blue;
      all.saturation.merge(survey[cell].saturation, 1);
      all.spots += survey[cell].spots;
    });
    all.join(crew);
    const float greyness =
        all.greyness + kDoubt * static_cast<float>(cells * CellGrid::kSpots * CellGrid::kSpots);
    const float red = all.red;
    const float blue = all.blue;
    const float cast = most(most(std::abs(red), std::abs(blue)), most(std::abs(red - blue), 1e-9F));
    const float scale = -least(gamma / greyness, max_balancing / cast);
    const float shortfall = gamma * std::log(kHighlightLevel / highlight(crew, survey, all.spots));
    const float dullness = std::log(kLivelySaturation / most(all.saturation.get(), 0.01F));
    gains[frame] = {AutomaticGains::entry_of(scale * red), AutomaticGains::entry_of(scale * blue),
                    AutomaticGains::entry_of(least(most(shortfall, 0), max_brightening)),
                    AutomaticGains::entry_of(least(most(dullness, 0), max_enriching))};
  }

 private:
  /// 1 for a black frame, which is best left alone.
  FRAMEPIPE_HD float highlight(Crew crew, const CellSurvey* survey, int spots) const {
    float wanted = kHighlightShare * static_cast<float>(spots);
    for (int bin = CellSurvey::kBins - 1; bin >= 0; --bin) {
      int count = 0;
      crew.share(cells, [&](int cell) { count += survey[cell].count_in(bin); });
      count = crew.sum(count);
      if (static_cast<float>(count) > wanted)
        return (static_cast<float>(bin + 1) - wanted / static_cast<float>(count)) /
               CellSurvey::kBins;
      wanted -= static_cast<float>(count);
    }
    return 1;
  }
};

struct AdjustCurves {
  using ChannelCurve = Curve<512>;

  /// From signal to signal. One past 0 or 1 keeps its excess, so that highlights that a camera
  /// records above white survive a small adjustment.
  ChannelCurve channels[3];
  alignas(16) FloatColorMap to_codes;  ///< with the change in saturation
};

/// An item for each segment of each curve.
struct FitCurves {
  static constexpr int kSegments = AdjustCurves::ChannelCurve::kSegments;
  static constexpr int kItems = 3 * kSegments;
  static constexpr float kMiddleGrey = 0.18F;

  Transfer transfer;
  float balance[3];    ///< gains in light, of any scale
  float luminance[3];  ///< the share that each channel has in it
  float exposure;      ///< a gain in light
  float contrast;
  float saturation;
  FloatColorMap to_codes;
  FloatColorMap to_grey_codes;
  const AutomaticGains* automatic;  ///< may be null
  AdjustCurves* curves;

  FRAMEPIPE_HD void operator()(int frame, int item) const {
    float gains[3] = {balance[0], balance[1], balance[2]};
    float brightening = 1;
    float color_gain = saturation;
    if (automatic != nullptr) {
      gains[0] *= AutomaticGains::gain_of(automatic[frame].red);
      gains[2] *= AutomaticGains::gain_of(automatic[frame].blue);
      brightening = AutomaticGains::gain_of(automatic[frame].brightening);
      color_gain *= AutomaticGains::gain_of(automatic[frame].enriching);
    }
    if (item < 3) {
      for (int k = 0; k < 4; ++k) {
        const float grey = to_grey_codes.rows[item][k];
        curves[frame].to_codes.rows[item][k] = grey + color_gain * (to_codes.rows[item][k] - grey);
      }
    }
    const int channel = item / kSegments;
    const float balancing = gains[channel] / (gains[0] * luminance[0] + gains[1] * luminance[1] +
                                              gains[2] * luminance[2]);
    const float peak = transfer.to_light(1);
    const float pivot = transfer.to_signal(kMiddleGrey);
    curves[frame].channels[channel].fit(item % kSegments, 1, [&](float signal) {
      const float light =
          exposure * balanced(brightened(transfer.to_light(signal) / peak, brightening), balancing);
      return contrasted(saturate(transfer.to_signal(least(light, 1) * peak)), pivot);
    });
  }

 private:
  /// Multiplies the shadows and the middle by `gain`, and leaves 1 at 1, so that nothing clips.
  FRAMEPIPE_HD static float brightened(float light, float gain) {
    return gain * light / std::cbrt(1 + (gain * gain * gain - 1) * light * light * light);
  }

  /// A channel that has clipped stays at the top, or blown clouds would take on a colour.
  FRAMEPIPE_HD static float balanced(float light, float gain) {
    constexpr float kNearlyClipped = 0.75F;
    return gain * light + most(1 - gain, 0) * smoothstep(kNearlyClipped, 1, light);
  }

  /// More contrast bends toward black and white, which a straight line would clip.
  FRAMEPIPE_HD float contrasted(float signal, float pivot) const {
    if (contrast <= 1) return pivot + contrast * (signal - pivot);
    if (signal < pivot) return pivot * std::pow(signal / pivot, contrast);
    return 1 - (1 - pivot) * std::pow((1 - signal) / (1 - pivot), contrast);
  }
};

struct AdjustPixels {
  static constexpr bool kInterpolatesChroma = false;

  FloatColorMap to_rgb;
  const AdjustCurves* curves = nullptr;
  bool has_curves_per_frame = false;

  template <int N>
  FRAMEPIPE_HD void apply(int frame, int /*y*/, int /*x*/, Pixels<N>& pixels) const {
    const AdjustCurves& own = curves[has_curves_per_frame ? frame : 0];
    transform(to_rgb, pixels);
    FRAMEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) pixels[c] = own.channels[c].at(pixels[c]);
    transform(own.to_codes, pixels);
  }
};

class Adjuster {
 public:
  Adjuster(const AdjustSpec& spec, const FrameFormat& format, Device& device);

  std::size_t scratch_bytes(int frames) const;
  bool keeps_state() const { return smoother_.has_value(); }

  /// Call it in batch order.
  void run(Stream& stream, const Batch& input, const Batch& output, std::byte* scratch_memory);

 private:
  CellGrid grid_;
  ChooseGains choose_;
  FitCurves fit_;
  FloatColorMap to_rgb_;
  Buffer fixed_curves_;  ///< unless the spec is automatic
  std::optional<TableSmoother> smoother_;
};

}  // namespace framepipe::kernels
