#include "tests/reference/haze.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "tests/reference/color.h"
#include "tests/reference/light.h"

// The constants have their names and reasons in kernels/dehaze/estimate.h.
namespace framepipe::reference {
namespace {

constexpr int kGridLevels = 13;

double unit(double value) { return std::clamp(value, 0.0, 1.0); }
double hd_luma(const Color& rgb) { return 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2]; }

double eased(double from, double to, double value) {
  const double t = unit((value - from) / (to - from));
  return t * t * (3 - 2 * t);
}

double biweight(double distance, double radius) {
  return distance < radius ? std::pow(1 - std::pow(distance / radius, 2), 2) : 0;
}

struct Average {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight) {
    sum += value * its_weight;
    weight += its_weight;
  }
  double get() const { return weight > 0 ? sum / weight : 0; }
};

struct HazeSpot {
  Color mean{};
  Color darkest{1, 1, 1};
  double level = 0;
  double roughness = 0;
};

struct HazeCell {
  double x = 0;
  double y = 0;
  std::vector<HazeSpot> spots;  ///< but for those by black bars
  Color mean{};
  Color darkest{1, 1, 1};
  double brightest = 0;
  double dimmest = 1;
  double dark = 0;
  double envelope = 0;
  double veil = 0;
  std::array<Average, kGridLevels> textures{};

  double weight() const { return static_cast<double>(spots.size()) / 64; }
  double distance_to(const HazeCell& other) const { return std::hypot(x - other.x, y - other.y); }
};

class HazeModel {
 public:
  HazeModel(const Picture& picture, const FrameFormat& format, double strength)
      : picture_(picture), format_(format) {
    const int longer = std::max(format.width, format.height);
    const int along = std::clamp(longer / 16, 1, 16);
    columns_ = std::max((format.width * along + longer / 2) / longer, 1);
    rows_ = std::max((format.height * along + longer / 2) / longer, 1);
    make_cells(16.0 / along);
    find_airlight();
    air_signals_ = from_sdr(airlight_);
    find_darks();
    trace_envelope();
    judge_veil();
    gather_textures();
    gains_.assign(kGridLevels, Image(columns_, rows_));
    for (int cell = 0; cell < columns_ * rows_; ++cell) write_gains(cell, strength);
  }

  Color restore(int x, int y, Color rgb) const {
    const double level = luma_of(format_, rgb);
    const double air_level = luma_of(format_, air_signals_);
    const double column = (x + 0.5) * columns_ / format_.width - 0.5;
    const double row = (y + 0.5) * rows_ / format_.height - 0.5;
    const double depth = unit(level) * (kGridLevels - 1);
    const auto left = static_cast<int>(std::floor(column));
    const auto top = static_cast<int>(std::floor(row));
    const int below = std::min(static_cast<int>(depth), kGridLevels - 2);
    const auto slice = [&](const Image& gains) {
      const auto along = [&](int line) {
        return std::lerp(nearest(gains, left, line), nearest(gains, left + 1, line), column - left);
      };
      return std::lerp(along(top), along(top + 1), row - top);
    };
    double gain = std::lerp(slice(gains_[below]), slice(gains_[below + 1]), depth - below);
    if (level < air_level)
      gain = std::min(gain, 1 + 0.85 * std::max(level, 0.0) / (air_level - level));
    for (int c = 0; c < 3; ++c)
      rgb[c] += (gain - 1) * (rgb[c] - air_signals_[c] - std::max(level - air_level, 0.0));
    return rgb;
  }

 private:
  double gamma() const { return format_.color.transfer == ColorTags::kHlgTransfer ? 2 : 2.4; }

  Color to_sdr(Color rgb) const {
    if (!format_.color.is_hdr()) return rgb;
    for (double& value : rgb) value = to_light(format_.color.transfer, value);
    rgb = bt709_from_bt2020(rgb);
    for (double& value : rgb) value = std::pow(std::max(value, 0.0), 1 / gamma());
    return rgb;
  }

  Color from_sdr(Color rgb) const {
    if (!format_.color.is_hdr()) return rgb;
    for (double& value : rgb) value = std::pow(std::max(value, 0.0), gamma());
    rgb = bt2020_from_bt709(rgb);
    for (double& value : rgb) value = to_signal(format_.color.transfer, value);
    return rgb;
  }

  double to_sdr(double grey) const { return to_sdr(Color{grey, grey, grey})[1]; }
  double from_sdr(double grey) const { return from_sdr(Color{grey, grey, grey})[1]; }

  Color sample(int x, int y) const {
    const auto span = [](int index, int count, int size) {
      const int first = index * size / count;
      return std::pair(first, first + std::clamp((index + 1) * size / count - first, 1, 4) - 1);
    };
    const auto [left, right] = span(x, 16 * columns_, format_.width);
    const auto [top, bottom] = span(y, 16 * rows_, format_.height);
    Color codes{};
    for (int plane = 0; plane < format_.color_planes(); ++plane) {
      const int shift_x = plane > 0 ? format_.chroma_shift_x : 0;
      const int shift_y = plane > 0 ? format_.chroma_shift_y : 0;
      Average mean;
      for (int j = top >> shift_y; j <= bottom >> shift_y; ++j) {
        for (int i = left >> shift_x; i <= right >> shift_x; ++i)
          mean.add(picture_[plane].at(i, j), 1);
      }
      codes[plane] = mean.get();
    }
    return to_rgb(format_, codes);
  }

  HazeSpot spot_at(int x, int y) const {
    HazeSpot spot;
    for (int i = 0; i < 4; ++i) {
      const Color rgb = sample(2 * x + i % 2, 2 * y + i / 2);
      spot.level += unit(luma_of(format_, rgb)) / 4;
      const Color sdr = to_sdr(Color{unit(rgb[0]), unit(rgb[1]), unit(rgb[2])});
      for (int c = 0; c < 3; ++c) {
        spot.mean[c] += unit(sdr[c]) / 4;
        spot.darkest[c] = std::min(spot.darkest[c], sdr[c]);
      }
    }
    return spot;
  }

  void make_cells(double spacing) {
    std::vector<HazeSpot> spots;
    const Image luma = generate(8 * columns_, 8 * rows_, [&](int x, int y) {
      return hd_luma(spots.emplace_back(spot_at(x, y)).mean);
    });
    const auto touches_bar = [&](int x, int y, int width, int height) {
      return x >= 0 && y >= 0 && x < luma.width && y < luma.height &&
             std::ranges::max(cropped(luma, x, y, width, height).values) < 0.08;
    };
    const Image around = extended(luma, 1, 1, kernels::Border::kReflect);
    cells_.resize(std::size_t{1} * columns_ * rows_);
    for (int i = 0; i < std::ssize(spots); ++i) {
      const int x = i % luma.width;
      const int y = i / luma.width;
      const int column = x / 8;
      const int row = y / 8;
      HazeCell& cell = cells_[row * columns_ + column];
      cell.x = column * spacing;
      cell.y = row * spacing;
      if (std::ranges::any_of(std::array{-1, 0, 1}, [&](int step) {
            return touches_bar(x + step, 0, 1, luma.height) ||
                   touches_bar(0, y + step, luma.width, 1);
          }))
        continue;
      spots[i].roughness =
          std::min(std::abs((around.at(x, y + 1) + around.at(x + 2, y + 1)) / 2 - luma.at(x, y)),
                   std::abs((around.at(x + 1, y) + around.at(x + 1, y + 2)) / 2 - luma.at(x, y)));
      cell.spots.push_back(spots[i]);
    }
    for (HazeCell& cell : cells_) {
      for (const HazeSpot& spot : cell.spots) {
        cell.dimmest = std::min(cell.dimmest, hd_luma(spot.mean));
        cell.brightest = std::max(cell.brightest, hd_luma(spot.mean));
        for (int c = 0; c < 3; ++c) {
          cell.mean[c] += spot.mean[c] / static_cast<double>(cell.spots.size());
          cell.darkest[c] = std::min(cell.darkest[c], spot.darkest[c]);
        }
      }
    }
  }

  using Measure = std::function<double(const HazeCell&)>;

  /// `value` at about the cell of the highest `rank`.
  double at_soft_maximum(const Measure& rank, const Measure& value) const {
    Average mean;
    for (const HazeCell& cell : cells_)
      mean.add(value(cell), cell.weight() * std::exp(30 * rank(cell)));
    return mean.get();
  }

  void find_airlight() {
    Color bright{};
    Color shadow{};
    for (int c = 0; c < 3; ++c) {
      bright[c] = at_soft_maximum([](const HazeCell& cell) { return hd_luma(cell.mean); },
                                  [&](const HazeCell& cell) { return cell.mean[c]; });
      shadow[c] = at_soft_maximum([&](const HazeCell& cell) { return -cell.darkest[c]; },
                                  [&](const HazeCell& cell) { return cell.darkest[c]; });
    }
    std::array<Average, 3> color{};
    const auto vote = [&](const Color& voter, double weight) {
      const double luma = std::max(hd_luma(voter), 0.01);
      const double cast = std::hypot(voter[0] - luma, voter[1] - luma, voter[2] - luma) / luma;
      for (int c = 0; c < 3; ++c) color[c].add(voter[c] / luma, weight * biweight(cast, 0.18));
    };
    const double lift = std::pow(hd_luma(shadow), 2);
    vote({1, 1, 1}, 0.2);
    vote(bright, 1.2);
    vote(shadow, 0.5 * lift / (lift + 0.15 * 0.15));
    const double spot = at_soft_maximum(&HazeCell::brightest, &HazeCell::brightest);
    for (int c = 0; c < 3; ++c)
      airlight_[c] = std::max(std::lerp(hd_luma(bright), spot, 0.4), 0.75) * color[c].get();
  }

  void find_darks() {
    const auto dark = [&](const HazeCell& cell) {
      return std::min({cell.darkest[0] / airlight_[0], cell.darkest[1] / airlight_[1],
                       cell.darkest[2] / airlight_[2]});
    };
    for (HazeCell& cell : cells_) {
      Average company;
      for (const HazeCell& other : cells_)
        company.add(eased(0.16, 0.08, dark(other) - dark(cell)), other.weight());
      cell.dark = dark(cell) + eased(0.08, 0.04, company.get()) / 2;
    }
  }

  void trace_envelope() {
    for (int y = -12; y <= 28; y += 2) {
      for (int x = -12; x <= 28; x += 2) {
        const auto sag = [&](const HazeCell& cell) {
          return 0.0015 * ((cell.x - x) * (cell.x - x) + (cell.y - y) * (cell.y - y));
        };
        double top = HUGE_VAL;
        for (const HazeCell& cell : cells_) top = std::min(top, cell.dark + sag(cell));
        for (HazeCell& cell : cells_)
          cell.envelope = std::max(cell.envelope, std::min((top - sag(cell) - 0.07) / 0.93, 0.9));
      }
    }
  }

  void judge_veil() {
    const auto contrast = [&](const HazeCell& cell, double veil) {
      return (cell.brightest - cell.dimmest) / hd_luma(airlight_) / (1 - veil);
    };
    const auto removed = [](double veil) {
      return std::min(veil, 0.65) * eased(0, 0.2, veil) * eased(0.8, 0.65, veil);
    };
    double even = std::ranges::min_element(cells_, {}, &HazeCell::envelope)->envelope;
    Average whole;
    for (const HazeCell& cell : cells_) whole.add(contrast(cell, even), cell.weight());
    even *= eased(0.16, 0.26, whole.get());
    for (HazeCell& cell : cells_) {
      Average nearby;
      for (const HazeCell& other : cells_) {
        nearby.add(contrast(other, other.envelope),
                   other.weight() * biweight(cell.distance_to(other), 5.7));
      }
      cell.veil = removed(std::lerp(even, cell.envelope, eased(0.16, 0.26, nearby.get())));
    }
    even_veil_ = removed(even);
  }

  void gather_textures() {
    for (HazeCell& cell : cells_) {
      for (const HazeSpot& spot : cell.spots) {
        for (int level = 0; level < kGridLevels; ++level) {
          cell.textures[level].add(
              unit((spot.roughness / (1 - even_veil_) - 0.0035) / 0.014),
              biweight(std::abs(spot.level * (kGridLevels - 1) - level), 3) / 64);
        }
      }
    }
  }

  double veil_at(const HazeCell& cell, int level) const {
    Average own;
    for (const Average& texture : cell.textures) own.add(texture.get(), texture.weight);
    Average texture;
    Average veil;
    for (const HazeCell& other : cells_) {
      const Average& found = other.textures[level];
      const double distance = cell.distance_to(other);
      texture.add(found.get(), found.weight * biweight(distance, 7));
      texture.add(own.get(), 0.02 * biweight(distance, 7));
      veil.add(other.veil, (found.weight + 0.02) * biweight(distance, 2.3));
    }
    const double even = std::min(even_veil_, veil.get());
    return even * eased(0.09, 0.29, texture.get()) +
           (veil.get() - even) * eased(0.15, 0.35, texture.get());
  }

  void write_gains(int cell, double strength) {
    const double sdr_air = hd_luma(airlight_);
    const double air = from_sdr(sdr_air);
    double above = 1;
    for (int level = kGridLevels - 1; level >= 0; --level) {
      const double signal = level / (kGridLevels - 1.0);
      const double steps = (air - signal) * (kGridLevels - 1);
      double gain = 1 / (1 - std::min(strength * veil_at(cells_[cell], level), 0.75));
      if (steps > 0.1)
        gain = (air - from_sdr(std::lerp(sdr_air, to_sdr(signal), gain))) / (air - signal);
      gain = std::lerp(1.0, gain, eased(1, 0.9, to_sdr(signal)));
      if (steps > 0) gain = std::max(gain, (0.7 + steps * above) / (1 + steps));
      gains_[level].values[cell] = std::max(gain, 1.0);
      above = gain;
    }
  }

  const Picture& picture_;
  FrameFormat format_;
  int columns_ = 1;
  int rows_ = 1;
  std::vector<HazeCell> cells_;
  Color airlight_{};
  Color air_signals_{};  ///< in the frame's own transfer
  double even_veil_ = 0;
  std::vector<Image> gains_;  ///< for each level
};

}  // namespace

Picture dehazed(const Picture& picture, const FrameFormat& format, double strength) {
  const HazeModel model(picture, format, strength);
  return map_colors(picture, format, format,
                    [&](int x, int y, Color rgb) { return model.restore(x, y, rgb); });
}

}  // namespace framepipe::reference
