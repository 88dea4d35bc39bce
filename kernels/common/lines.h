#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "core/plane.h"
#include "kernels/common/vec.h"

/// For kernels that read a small window at any position, which is too short for the CPU's compiler
/// to make vector code of by itself.
namespace framepipe::kernels {

/// Eight neighbouring samples: one vector on the CPU, and registers of one thread on the GPU.
class Line {
 public:
  static constexpr int kSize = 8;

  Line() = default;

  /// From any address.
  template <typename T>
  FRAMEPIPE_HD explicit Line(const T* start) {
#ifdef __CUDACC__
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kSize; ++i) lanes_[i] = start[i];
#else
    using Wide [[gnu::vector_size(32)]] = std::conditional_t<std::is_integral_v<T>, int, float>;
    const Wide wide{start[0], start[1], start[2], start[3], start[4], start[5], start[6], start[7]};
    lanes_ = __builtin_convertvector(wide, Lanes);
#endif
  }

  FRAMEPIPE_HD float operator[](int i) const { return lanes_[i]; }

  /// Of the first `kCount` samples.
  template <int kCount = kSize>
  FRAMEPIPE_HD float sum() const {
    float halves[2] = {};
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kCount; ++i) halves[i % 2] += lanes_[i];
    return halves[0] + halves[1];
  }

#ifdef __CUDACC__
#define FRAMEPIPE_LINE_OPERATOR(op, Operand, lane, lanes)                 \
  FRAMEPIPE_HD Line operator op(const Operand& other) const {             \
    Line result;                                                          \
    FRAMEPIPE_UNROLL                                                      \
    for (int i = 0; i < kSize; ++i) result.lanes_[i] = lanes_[i] op lane; \
    return result;                                                        \
  }
#else
#define FRAMEPIPE_LINE_OPERATOR(op, Operand, lane, lanes) \
  Line operator op(const Operand& other) const {          \
    Line result;                                          \
    result.lanes_ = lanes_ op lanes;                      \
    return result;                                        \
  }

  // A copy constructor of its own keeps a Line out of registers in a call, where code with and
  // without AVX would disagree on which.
  Line(const Line& other) : lanes_(other.lanes_) {}  // NOLINT(modernize-use-equals-default)
  Line& operator=(const Line&) = default;
#endif
  // NOLINTBEGIN(bugprone-macro-parentheses)
  FRAMEPIPE_LINE_OPERATOR(+, Line, other.lanes_[i], other.lanes_)
  FRAMEPIPE_LINE_OPERATOR(-, Line, other.lanes_[i], other.lanes_)
  FRAMEPIPE_LINE_OPERATOR(*, Line, other.lanes_[i], other.lanes_)
  FRAMEPIPE_LINE_OPERATOR(-, float, other, other)
  FRAMEPIPE_LINE_OPERATOR(*, float, other, other)
  // NOLINTEND(bugprone-macro-parentheses)
#undef FRAMEPIPE_LINE_OPERATOR

 private:
#ifdef __CUDACC__
  using Lanes = float[kSize];
#else
  using Lanes [[gnu::vector_size(32), gnu::aligned(16)]] = float;
#endif

  Lanes lanes_{};
};

/// `share` of the way from `a` to `b`.
FRAMEPIPE_HD inline Line blend(const Line& a, const Line& b, float share) {
  return a + (b - a) * share;
}

/// The sum of all the samples of several lines. The CPU keeps a sum for each lane until the end.
class LineSum {
 public:
#ifdef __CUDACC__
  FRAMEPIPE_HD void add(const Line& line) {
    FRAMEPIPE_UNROLL
    for (int i = 0; i < Line::kSize; ++i) sum_ += line[i];
  }
  FRAMEPIPE_HD float total() const { return sum_; }

 private:
  float sum_ = 0;
#else
  void add(const Line& line) { sums_ = sums_ + line; }
  float total() const { return sums_.sum(); }

 private:
  Line sums_;
#endif
};

/// A rectangle of a plane's first frame, in which the plane's edges repeat.
template <typename Sample, int kWidth, int kHeight>
class Patch {
 public:
  /// Where one that reaches past an edge is put together. It needs no initial values.
  using Spare = Sample[kWidth * kHeight];

  FRAMEPIPE_HD Patch(const Plane& plane, int top, int left, Spare& spare) {
    if (left >= 0 && top >= 0 && left + kWidth <= plane.width && top + kHeight <= plane.height) {
      start_ = plane.row<Sample>(0, top) + left;
      pitch_ = plane.pitch / static_cast<int>(sizeof(Sample));
      return;
    }
    FRAMEPIPE_KEEP_LOOP
    for (int i = 0; i < kWidth * kHeight; ++i) {
      const Sample* row = plane.row<Sample>(0, std::clamp(top + i / kWidth, 0, plane.height - 1));
      spare[i] = row[std::clamp(left + i % kWidth, 0, plane.width - 1)];
    }
    start_ = spare;
  }

  FRAMEPIPE_HD Line line(int y, int x = 0) const { return Line(start_ + y * pitch_ + x); }

 private:
  const Sample* start_;
  std::ptrdiff_t pitch_ = kWidth;
};

}  // namespace framepipe::kernels
