// Two-dimensional correlation by its definition, for deep samples, steep kernels and older devices.
//
// A block holds its tile in shared memory as floats. A thread makes eight rows of one column, and
// slides down each of the kernel's columns, so a sample is read once for all eight.

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/cuda/samples.cuh"
#include "kernels/common/planes.h"
#include "kernels/convolve/cuda_paths.h"

namespace framepipe::kernels::cuda {
namespace {

constexpr int kThreadRows = 8;
constexpr int kDirectWidth = 64;
constexpr int kDirectRowGroups = 4;
constexpr int kDirectHeight = kDirectRowGroups * kThreadRows;

template <typename Sum>
struct Weights {
  const Sum* values;  ///< over the divisor
  int width;
  int height;
  Sum bias;
};

/// Samples are centred on zero, so that sums of deep ones keep their low bits.
template <typename T, typename Sum>
__global__ void __launch_bounds__(kDirectWidth* kDirectRowGroups)
    convolve_direct(Plane input, Plane output, PlaneTraits traits, Weights<Sum> weights) {
  __shared__ float tile[kDirectHeight + kMaxKernelSide - 1][kDirectWidth + kMaxKernelSide - 1];
  const int left = blockIdx.x * kDirectWidth;
  const int top = blockIdx.y * kDirectHeight;
  for (int column = threadIdx.x; column < kDirectWidth + weights.width - 1;
       column += kDirectWidth) {
    const int x = border_index(left + column - weights.width / 2, input.width, traits.border);
#pragma unroll 4
    for (int row = threadIdx.y; row < kDirectHeight + weights.height - 1; row += kDirectRowGroups) {
      const int y = border_index(top + row - weights.height / 2, input.height, traits.border);
      const int sample = x >= 0 && y >= 0 ? input.row<T>(blockIdx.z, y)[x] : traits.outside;
      tile[row][column] = static_cast<float>(sample - traits.mid_value());
    }
  }
  __syncthreads();

  const int first_row = threadIdx.y * kThreadRows;
  Sum sums[kThreadRows] = {};
  for (int dx = 0; dx < weights.width; ++dx) {
    Sum window[kThreadRows];
#pragma unroll
    for (int i = 1; i < kThreadRows; ++i) window[i] = tile[first_row + i - 1][threadIdx.x + dx];
#pragma unroll 8
    for (int dy = 0; dy < weights.height; ++dy) {
#pragma unroll
      for (int i = 1; i < kThreadRows; ++i) window[i - 1] = window[i];
      window[kThreadRows - 1] = tile[first_row + kThreadRows - 1 + dy][threadIdx.x + dx];
      const Sum weight = __ldg(weights.values + dy * weights.width + dx);
#pragma unroll
      for (int i = 0; i < kThreadRows; ++i) sums[i] += weight * window[i];
    }
  }

  const int x = left + threadIdx.x;
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
    const int y = top + first_row + i;
    if (x >= input.width || y >= input.height) break;
    output.row<T>(blockIdx.z, y)[x] = static_cast<T>(to_code(
        static_cast<float>(sums[i] + weights.bias), static_cast<float>(traits.max_value())));
  }
}

template <typename Sum>
class DirectConvolution final : public PlaneKernel {
 public:
  DirectConvolution(const ConvolveSpec& spec, CudaDevice& device) : traits_(spec.plane) {
    std::vector<Sum> values;
    double bias = spec.offset;
    for (const double weight : spec.weights) {
      values.push_back(static_cast<Sum>(weight / spec.divisor));
      bias += weight / spec.divisor * traits_.mid_value();
    }
    values_ = device.upload<Sum>(values);
    weights_ = {reinterpret_cast<const Sum*>(values_.get()), spec.width, spec.height,
                static_cast<Sum>(bias)};
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    const dim3 grid(ceil_div(input.width, kDirectWidth), ceil_div(input.height, kDirectHeight),
                    input.frames);
    on_integer_type(input.type, [&]<typename T>(T) {
      launch(stream, convolve_direct<T, Sum>, {grid, dim3(kDirectWidth, kDirectRowGroups)}, input,
             outputs[0], traits_, weights_);
    });
  }

 private:
  PlaneTraits traits_;
  Buffer values_;
  Weights<Sum> weights_{};
};

}  // namespace

std::unique_ptr<PlaneKernel> make_direct_convolution(const ConvolveSpec& spec, CudaDevice& device) {
  if (needs_doubles(spec)) return std::make_unique<DirectConvolution<double>>(spec, device);
  return std::make_unique<DirectConvolution<float>>(spec, device);
}

}  // namespace framepipe::kernels::cuda
