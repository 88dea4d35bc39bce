#include "tests/reference/wavelets.h"

#include <algorithm>
#include <cmath>

namespace framepipe::reference {
namespace {

using Line = std::vector<double>;

// ITU-T T.800, table F.4.
constexpr double kLiftingWeights[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934,
                                      0.443506852043971};
constexpr double kBandScale = 1.230174104914001;

/// Adds `sign` times one lifting step. Steps change odd and even samples in turn.
void lift(Line& line, Wavelet wavelet, int step, int sign) {
  const int size = static_cast<int>(line.size());
  for (int i = 1 - step % 2; i < size; i += 2) {
    const double sum = line[mirrored(i - 1, size)] + line[mirrored(i + 1, size)];
    if (wavelet == Wavelet::kCdf97) {
      line[i] += sign * kLiftingWeights[step] * sum;
    } else {
      line[i] += sign * (step == 0 ? -std::floor(sum / 2) : std::floor((sum + 2) / 4));
    }
  }
}

int step_count(Wavelet wavelet) { return wavelet == Wavelet::kCdf97 ? 4 : 2; }

double scale_at(std::size_t i, Wavelet wavelet) {
  if (wavelet == Wavelet::kCdf53) return 1;
  return i % 2 == 0 ? 1 / kBandScale : kBandScale;
}

/// Where sample `i` goes once low-pass samples come first.
std::size_t place_of(std::size_t i, std::size_t size) { return i / 2 + i % 2 * ((size + 1) / 2); }

Line analysed(Line line, Wavelet wavelet) {
  if (line.size() == 1) return line;
  for (int step = 0; step < step_count(wavelet); ++step) lift(line, wavelet, step, 1);
  Line bands(line.size());
  for (std::size_t i = 0; i < line.size(); ++i)
    bands[place_of(i, line.size())] = line[i] * scale_at(i, wavelet);
  return bands;
}

Line synthesised(Line bands, Wavelet wavelet) {
  if (bands.size() == 1) return bands;
  Line line(bands.size());
  for (std::size_t i = 0; i < line.size(); ++i)
    line[i] = bands[place_of(i, line.size())] / scale_at(i, wavelet);
  for (int step = step_count(wavelet) - 1; step >= 0; --step) lift(line, wavelet, step, -1);
  return line;
}

/// The length of an axis after `levels` halvings.
int low_length(int size, int levels) { return ceil_div(size, 1 << levels); }

enum class Axis : std::uint8_t { kColumns, kRows };

void transform(Image& image, int level, Axis axis, Wavelet wavelet, Line (*change)(Line, Wavelet)) {
  const bool rows = axis == Axis::kRows;
  const int lines = low_length(rows ? image.height : image.width, level);
  const int length = low_length(rows ? image.width : image.height, level);
  Line line(length);
  for (int j = 0; j < lines; ++j) {
    for (int i = 0; i < length; ++i) line[i] = rows ? image.at(i, j) : image.at(j, i);
    line = change(std::move(line), wavelet);
    for (int i = 0; i < length; ++i) (rows ? image.at(i, j) : image.at(j, i)) = line[i];
  }
}

std::vector<double*> detail_band(Image& image, int level, bool high_x, bool high_y) {
  const int split_x = low_length(image.width, level + 1);
  const int split_y = low_length(image.height, level + 1);
  std::vector<double*> band;
  for (int y = 0; y < low_length(image.height, level); ++y) {
    for (int x = 0; x < low_length(image.width, level); ++x) {
      if ((x >= split_x) == high_x && (y >= split_y) == high_y) band.push_back(&image.at(x, y));
    }
  }
  return band;
}

double estimated_noise(const std::vector<double*>& diagonal, double gain) {
  if (diagonal.empty()) return 0;
  Line magnitudes;
  for (const double* value : diagonal) magnitudes.push_back(std::abs(*value));
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::nth_element(magnitudes.begin(), middle, magnitudes.end());
  return *middle / gain / 0.67449;
}

void shrink(const std::vector<double*>& band, double noise, double gain, double strength) {
  double energy = 0;
  for (const double* value : band)
    energy += std::pow(*value / gain, 2) / static_cast<double>(band.size());
  const double threshold =
      strength * gain * noise * noise / std::sqrt(std::max(energy - noise * noise, 1e-12));
  for (double* value : band)
    *value = std::copysign(std::max(std::abs(*value) - threshold, 0.0), *value);
}

}  // namespace

Image dwt(const kernels::DwtSpec& spec, Image samples) {
  for (int level = 0; level < spec.levels; ++level) {
    for (const Axis axis : {Axis::kColumns, Axis::kRows})
      transform(samples, level, axis, spec.wavelet, analysed);
  }
  return samples;
}

Image inverse_dwt(const kernels::DwtSpec& spec, Image coefficients) {
  for (int level = spec.levels - 1; level >= 0; --level) {
    for (const Axis axis : {Axis::kRows, Axis::kColumns})
      transform(coefficients, level, axis, spec.wavelet, synthesised);
  }
  return saturated(std::move(coefficients), spec.plane.max_value());
}

Image denoise(const kernels::DenoiseSpec& spec, const Image& input) {
  const kernels::DwtSpec transform{spec.plane, static_cast<int>(spec.gains.size()),
                                   Wavelet::kCdf97};
  Image image = dwt(transform, input);
  const double noise =
      spec.sigma ? *spec.sigma
                 : estimated_noise(detail_band(image, 0, true, true), spec.gains[0].diagonal);
  for (int level = 0; level < transform.levels; ++level) {
    const kernels::NoiseGain gain = spec.gains[level];
    shrink(detail_band(image, level, true, false), noise, gain.straight, spec.strength);
    shrink(detail_band(image, level, false, true), noise, gain.straight, spec.strength);
    shrink(detail_band(image, level, true, true), noise, gain.diagonal, spec.strength);
  }
  return inverse_dwt(transform, std::move(image));
}

std::vector<kernels::NoiseGain> noise_gains(int levels) {
  // One impulse at each phase, far from the ends, meets every weight of a band's filter once.
  const int phases = 1 << levels;
  std::vector<double> low_energy(levels);
  std::vector<double> high_energy(levels);
  for (int phase = 0; phase < phases; ++phase) {
    Line line(16 * phases);
    line[8 * phases + phase] = 1;
    for (int level = 0; level < levels; ++level) {
      line = analysed(std::move(line), Wavelet::kCdf97);
      for (std::size_t i = 0; i < line.size(); ++i)
        (2 * i < line.size() ? low_energy : high_energy)[level] +=
            line[i] * line[i] * (2 << level) / phases;
      line.resize(line.size() / 2);
    }
  }
  std::vector<kernels::NoiseGain> gains(levels);
  for (int level = 0; level < levels; ++level) {
    gains[level] = {static_cast<float>(std::sqrt(low_energy[level] * high_energy[level])),
                    static_cast<float>(high_energy[level])};
  }
  return gains;
}

}  // namespace framepipe::reference
