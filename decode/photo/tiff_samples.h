#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "core/plane.h"

namespace framepipe::decode {

/// Turns the numbers that a TIFF stores, of any width and kind, into unsigned ones of up to 16
/// bits. An integer type's whole range becomes the target's, as does 0 to 1 of floating point.
class TiffSamples {
 public:
  /// `kind` is the file's SampleFormat. Throws an Error for numbers that are no picture's.
  TiffSamples(int bits, int kind);

  int bits() const { return bits_; }

  /// True for unsigned integers of up to 16 bits, which lose nothing.
  bool is_plain() const;

  /// Where a run of samples lies in a row as libtiff decodes it, counted in samples.
  struct Run {
    const std::uint8_t* row = nullptr;
    std::size_t first = 0;
    std::size_t step = 1;
    int count = 0;
  };

  /// Writes the run to `plane` from (x, y) on, with values from 0 to `max`.
  void convert(const Run& run, const Plane& plane, int x, int y, unsigned max);

  /// For a warning: what `convert` has done to numbers that are not plain. Throws an Error if it
  /// has left nothing of the picture.
  std::optional<std::string> change() const;

 private:
  template <typename T>
  void convert_to(const Run& run, T* target, unsigned max);

  std::uint64_t bits_at(const std::uint8_t* row, std::size_t index) const;
  double number_of(std::uint64_t bits) const;

  /// From 0 to 1.
  double level_of(double number) const;

  int bits_;
  int kind_;
  double black_ = 0;
  double white_ = 1;
  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = -std::numeric_limits<double>::infinity();
  std::size_t too_bright_ = 0;
  std::size_t shades_ = 0;  ///< samples above black, up to white
  bool has_nan_ = false;
};

}  // namespace framepipe::decode
