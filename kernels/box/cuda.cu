// The box filter by running sums, whose cost does not grow with the radius. Small boxes go to the
// tensor cores instead, where they cost little more than a copy.
//
// A block walks down a wide span of columns. Each thread keeps the window's sum for eight of them,
// adding the row that enters and taking off the one that leaves. A prefix sum along the span then
// gives any window's total as the difference of two entries. Several rows go through each step
// together, which shares out the barriers and fills 16-byte accesses to shared memory.

#include <algorithm>
#include <bit>
#include <cub/block/block_scan.cuh>

#include "kernels/box/box.h"
#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/cuda/samples.cuh"
#include "kernels/separable/cuda_paths.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kBoxThreads = 256;
constexpr int kThreadColumns = 8;
constexpr int kSpan = kBoxThreads * kThreadColumns;

constexpr int kBlocksPerMultiprocessor = 2;
constexpr int kEdgeColumns = kMaxBoxRadius + 1;

struct BoxShape {
  int radius_x;
  int radius_y;
  int margin;  ///< columns at each end of a span that only feed others
  int span_outputs;
  int rows;  ///< that a block makes
  std::uint32_t area;
  std::uint64_t reciprocal;  ///< of twice the area, rounded up: in 64 bits, or in 32 after `shift`
  int shift;

  __device__ std::uint32_t mean(std::uint32_t total) const {
    return __umulhi(2 * total + area, static_cast<std::uint32_t>(reciprocal)) >> shift;
  }
  __device__ std::uint32_t mean(std::uint64_t total) const {
    return static_cast<std::uint32_t>(__umul64hi(2 * total + area, reciprocal));
  }
};

/// One column's sums, for the rows that go through a step together.
template <typename Sum>
struct alignas(16) Stack {
  static constexpr int kRows = 16 / sizeof(Sum);
  Sum rows[kRows];

  __device__ Stack operator+(Stack other) const {
#pragma unroll
    for (int row = 0; row < kRows; ++row) other.rows[row] += rows[row];
    return other;
  }
};

/// Gives the columns past the plane's sides the sums of those that they repeat. That keeps the
/// loads from memory the same for every thread. Every thread must call this.
template <typename Sum>
__device__ void extend_columns(Stack<Sum> (&columns)[kThreadColumns], int x,
                               const PlaneTraits& traits, const BoxShape& box) {
  __shared__ Stack<Sum> edges[2 * kEdgeColumns];
  const int last = traits.shape.width - 1;
  const auto edge = [&](int column) -> Stack<Sum>& {
    return edges[column <= box.radius_x ? column : kEdgeColumns + last - column];
  };
  const bool is_near = x <= box.radius_x || x + kThreadColumns > last - box.radius_x;
  if (is_near && x >= 0) {
#pragma unroll
    for (int i = 0; i < kThreadColumns; ++i) {
      if (x + i <= last && min(x + i, last - x - i) <= box.radius_x) edge(x + i) = columns[i];
    }
  }
  __syncthreads();
  if (x >= 0 && x + kThreadColumns - 1 <= last) return;
#pragma unroll
  for (int i = 0; i < kThreadColumns; ++i) {
    const int past = max(-x - i, x + i - last);
    if (past <= 0 || past > box.radius_x) continue;
    if (traits.border != Border::kZero) {
      columns[i] = edge(border_index(x + i, last + 1, traits.border));
    } else {
#pragma unroll
      for (Sum& sum : columns[i].rows) sum = traits.outside * (2 * box.radius_y + 1);
    }
  }
}

/// `Sum` holds twice a window's total. The prefix sums may wrap around, since only their
/// differences count.
template <typename T, typename Sum>
__global__ void __launch_bounds__(kBoxThreads, kBlocksPerMultiprocessor)
    box_spans(Plane input, Plane output, PlaneTraits traits, BoxShape box) {
  using Scan = cub::BlockScan<Stack<Sum>, kBoxThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  using Samples = Packed<T, kThreadColumns>;
  constexpr int kRows = Stack<Sum>::kRows;
  __shared__ typename Scan::TempStorage scan_storage;
  // Transposed, so that lanes use different banks.
  __shared__ Stack<Sum> prefixes[kThreadColumns][kBoxThreads];
  const auto prefix = [&](int offset) -> Stack<Sum>& {
    static_assert(kThreadColumns == 1 << 3);
    return prefixes[offset & 7][threadIdx.x + (offset >> 3)];
  };

  const int column = threadIdx.x * kThreadColumns - box.margin;
  const int x = blockIdx.x * box.span_outputs + column;
  const bool writes = column >= 0 && column < box.span_outputs && x < input.width;
  const T* source = input.row<T>(blockIdx.z, 0) +
                    (x >= 0 && x < input.width && column < box.span_outputs + box.margin ? x : 0);
  const int pitch = static_cast<int>(input.pitch / sizeof(T));
  const auto read_rows = [&]<int kCount>(Samples(&rows)[kCount], int first) {
    if (first >= 0 && first + kCount <= input.height) {
#pragma unroll
      for (int row = 0; row < kCount; ++row)
        rows[row] = Samples::load(source + (first + row) * pitch);
      return;
    }
#pragma unroll
    for (int row = 0; row < kCount; ++row) {
      const int y = border_index(first + row, input.height, traits.border);
      rows[row] = Samples::filled(traits.outside);
      if (y >= 0) rows[row] = Samples::load(source + y * pitch);
    }
  };

  const int top = blockIdx.y * box.rows;
  const int bottom = min(top + box.rows, input.height);
  std::uint32_t sums[kThreadColumns] = {};
  constexpr int kFillRows = 16;
  for (int y = top - box.radius_y; y <= top + box.radius_y; y += kFillRows) {
    Samples rows[kFillRows];
    read_rows(rows, y);
#pragma unroll
    for (int row = 0; row < kFillRows; ++row) {
      if (y + row > top + box.radius_y) break;
#pragma unroll
      for (int i = 0; i < kThreadColumns; ++i) sums[i] = rows[row].plus(i, sums[i]);
    }
  }

  Samples entering[kRows];
  Samples leaving[kRows];
  read_rows(entering, top + box.radius_y + 1);
  read_rows(leaving, top - box.radius_y);
  for (int y = top; y < bottom; y += kRows) {
    Stack<Sum> columns[kThreadColumns];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
#pragma unroll
      for (int i = 0; i < kThreadColumns; ++i) {
        columns[i].rows[row] = sums[i];
        sums[i] = entering[row].plus(i, sums[i]) - leaving[row][i];
      }
    }
    read_rows(entering, y + kRows + box.radius_y + 1);
    read_rows(leaving, y + kRows - box.radius_y);

    extend_columns(columns, x, traits, box);
    Stack<Sum> total = columns[0];
#pragma unroll
    for (int i = 1; i < kThreadColumns; ++i) total = total + columns[i];
    Scan(scan_storage).ExclusiveSum(total, total);
#pragma unroll
    for (int i = 0; i < kThreadColumns; ++i) prefix(i) = total = total + columns[i];
    __syncthreads();
    if (!writes) continue;

    std::uint32_t means[kRows][kThreadColumns];
#pragma unroll
    for (int i = 0; i < kThreadColumns; ++i) {
      const Stack<Sum> right = prefix(i + box.radius_x);
      const Stack<Sum> left = prefix(i - box.radius_x - 1);
#pragma unroll
      for (int row = 0; row < kRows; ++row)
        means[row][i] = box.mean(static_cast<Sum>(right.rows[row] - left.rows[row]));
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (y + row < bottom) Samples::pack(means[row]).store(output.row<T>(blockIdx.z, y + row) + x);
    }
  }
}

class RunningBox final : public PlaneKernel {
 public:
  explicit RunningBox(const BoxSpec& spec) : traits_(spec.plane) {
    const int margin = round_up(spec.radius_x + 1, kWarpSize);
    const int width = spec.plane.shape.width;
    const std::uint32_t area = (2 * spec.radius_x + 1) * (2 * spec.radius_y + 1);
    // A 32-bit reciprocal divides exactly up to 2^31.
    is_wide_ = std::uint64_t{area} << (spec.plane.depth + 1) > std::uint64_t{1} << 31;
    const int shift = static_cast<int>(std::bit_width(2 * area - 1)) - 1;
    box_ = {
        .radius_x = spec.radius_x,
        .radius_y = spec.radius_y,
        .margin = margin,
        .span_outputs = round_up(ceil_div(width, ceil_div(width, kSpan - 2 * margin)), kWarpSize),
        .area = area,
        .reciprocal =
            ceil_div<std::uint64_t>(std::uint64_t{1} << (is_wide_ ? 63 : 31 + shift), area),
        .shift = shift};
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    // Each block has a window to fill before its first row, so there are only enough to fill the
    // GPU once.
    constexpr int kFewestRows = 16;
    const int spans = ceil_div(input.width, box_.span_outputs);
    const int bands = std::max(
        kBlocksPerMultiprocessor * gpu_of(stream).multiprocessors / (spans * input.frames), 1);
    BoxShape box = box_;
    box.rows = std::max(ceil_div(input.height, bands), kFewestRows);
    const auto kernel = input.type == SampleType::kU8 ? box_spans<std::uint8_t, std::uint32_t>
                        : is_wide_                    ? box_spans<std::uint16_t, std::uint64_t>
                                                      : box_spans<std::uint16_t, std::uint32_t>;
    launch(stream, kernel,
           {dim3(spans, ceil_div(input.height, box.rows), input.frames), kBoxThreads}, input,
           outputs[0], traits_, box);
  }

 private:
  PlaneTraits traits_;
  bool is_wide_;
  BoxShape box_{};
};

std::vector<double> box_taps(int radius) {
  return std::vector<double>(2 * radius + 1, 1.0 / (2 * radius + 1));
}

}  // namespace
}  // namespace cuda

std::unique_ptr<PlaneKernel> make_cuda_kernel(const BoxSpec& spec, CudaDevice& device) {
  const SeparableSpec blur{spec.plane,
                           {{cuda::box_taps(spec.radius_x), cuda::box_taps(spec.radius_y)}}};
  // A half holds the sum along a short window exactly, and so the result is exact too.
  constexpr int kLargestExactHalf = 2048;
  const bool is_exact = (2 * spec.radius_x + 1) * spec.plane.mid_value() <= kLargestExactHalf;
  if (is_exact && cuda::suits_tensor_blur(blur, blur.filters[0], device.gpu()))
    return cuda::make_tensor_blur(blur, device);
  return std::make_unique<cuda::RunningBox>(spec);
}

}  // namespace framepipe::kernels
