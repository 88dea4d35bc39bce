// Separable filters in float arithmetic, for what the tensor cores cannot do accurately.
//
// One kernel does both passes: it filters down the columns, where reads are coalesced at any
// radius, and writes its result transposed. A thread makes 16 outputs, so each sample that it reads
// feeds 16 sums.

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/cuda/samples.cuh"
#include "kernels/common/planes.h"
#include "kernels/common/weights.h"
#include "kernels/separable/cuda_paths.h"

namespace framepipe::kernels::cuda {
namespace {

constexpr int kOutputs = 16;
constexpr int kPassWarps = 8;

using Sums = float[kOutputs];
using PackedFloats = Packed<float, kOutputs>;

struct Pass {
  const float* taps;  ///< followed by enough zeros to fill the last group of inputs
  int radius;
  Border border;
  float outside;
  float centre;  ///< taken off each input, so that sums of deep samples keep their low bits
};

__host__ __device__ constexpr int inputs_for(int radius) {
  return round_up(2 * radius + kOutputs, kOutputs);
}

__device__ void store_floats(const Sums& values, float* row) {
  PackedFloats packed;
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) packed.words[i] = __float_as_uint(values[i]);
  packed.store(row);
}

struct StoreTransposed {
  Plane output;

  __device__ void operator()(const Sums& sums, int frame, int y, int x) const {
    store_floats(sums, output.row<float>(frame, y) + x);
  }
};

template <typename T>
struct StoreSamples {
  Plane input;
  Plane output;
  float filter_gain;
  float input_gain;
  float bias;
  float max_value;

  __device__ void operator()(const Sums& sums, int frame, int y, int x) const {
    const auto original = input_gain != 0 ? Packed<T, kOutputs>::load(input.row<T>(frame, y) + x)
                                          : Packed<T, kOutputs>{};
    std::uint32_t codes[kOutputs];
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      codes[i] = to_code(fmaf(original.as_float(i), input_gain, fmaf(sums[i], filter_gain, bias)),
                         max_value);
    }
    Packed<T, kOutputs>::pack(codes).store(output.row<T>(frame, y) + x);
  }
};

/// Finishes the difference below this level, and leaves the level in the one above. Either may be
/// missing.
struct StoreDifferences {
  Plane below;
  Plane above;
  float bias;

  __device__ void operator()(const Sums& sums, int frame, int y, int x) const {
    Sums level;
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) level[i] = sums[i] + bias;
    if (above.data != nullptr) store_floats(level, above.row<float>(frame, y) + x);
    if (below.data == nullptr) return;
    const PackedFloats previous = PackedFloats::load(below.row<float>(frame, y) + x);
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) level[i] -= previous.as_float(i);
    store_floats(level, below.row<float>(frame, y) + x);
  }
};

template <typename T, typename Store>
__global__ void __launch_bounds__(kWarpSize* kPassWarps)
    filter_columns(Plane input, Pass pass, Store store) {
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  const int top = (blockIdx.y * kPassWarps + threadIdx.y) * kOutputs;
  if (x >= input.width || top >= input.height) return;

  Sums sums = {};
  float taps[2 * kOutputs] = {};  // the group before this one, then this one
  for (int group = 0; group < inputs_for(pass.radius); group += kOutputs) {
    const PackedFloats next = PackedFloats::load(pass.taps + group);
    float samples[kOutputs];
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      taps[i] = taps[kOutputs + i];
      taps[kOutputs + i] = next.as_float(i);
      const int y = border_index(top - pass.radius + group + i, input.height, pass.border);
      samples[i] = (y >= 0 ? static_cast<float>(input.row<T>(blockIdx.z, y)[x]) : pass.outside) -
                   pass.centre;
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
#pragma unroll
      for (int out = 0; out < kOutputs; ++out)
        sums[out] = fmaf(samples[i], taps[kOutputs + i - out], sums[out]);
    }
  }
  store(sums, blockIdx.z, x, top);
}

template <typename T, typename Store>
void run_pass(Stream& stream, const Plane& input, const Pass& pass, const Store& store) {
  const dim3 grid(ceil_div(input.width, kWarpSize), ceil_div(input.height, kPassWarps * kOutputs),
                  input.frames);
  launch(stream, filter_columns<T, Store>, {grid, dim3(kWarpSize, kPassWarps)}, input, pass, store);
}

class FloatSeparable final : public PlaneKernel {
 public:
  FloatSeparable(const SeparableSpec& spec, CudaDevice& device) : spec_(spec) {
    const double centre = spec.plane.mid_value();
    for (const SeparableTaps& taps : spec.filters) {
      const double y_gain = sum_of(taps.y);
      filters_.push_back({make_pass(taps.y, spec.plane.outside, centre, device),
                          make_pass(taps.x, (spec.plane.outside - centre) * y_gain, 0, device),
                          centre * y_gain * sum_of(taps.x)});
    }
  }

  std::size_t scratch_bytes(int frames) const override {
    return stacked_bytes(transposed_shape(), frames);
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch) const override {
    const Plane transposed = stack_at(scratch, transposed_shape(), input.frames);
    on_integer_type(input.type, [&]<typename T>(T) {
      for (std::size_t i = 0; i < filters_.size(); ++i) {
        const Filter& filter = filters_[i];
        run_pass<T>(stream, input, filter.down, StoreTransposed{transposed});
        if (spec_.differences) {
          run_pass<float>(
              stream, transposed, filter.across,
              StoreDifferences{
                  i > 0 ? outputs[i - 1] : Plane{}, i < outputs.size() ? outputs[i] : Plane{},
                  static_cast<float>(filter.filtered_centre - filters_[0].filtered_centre)});
        } else {
          run_pass<float>(
              stream, transposed, filter.across,
              StoreSamples<T>{
                  input, outputs[i], static_cast<float>(spec_.filter_gain),
                  static_cast<float>(spec_.input_gain),
                  static_cast<float>(filter.filtered_centre * spec_.filter_gain + spec_.offset),
                  static_cast<float>(spec_.plane.max_value())});
        }
      }
    });
  }

 private:
  struct Filter {
    Pass down;
    Pass across;
    double filtered_centre;
  };

  Pass make_pass(const std::vector<double>& taps, double outside, double centre, Device& device) {
    const int radius = static_cast<int>(taps.size()) / 2;
    std::vector<float> padded(taps.begin(), taps.end());
    padded.resize(inputs_for(radius));
    taps_.push_back(device.upload<float>(padded));
    return {reinterpret_cast<const float*>(taps_.back().get()), radius, spec_.plane.border,
            static_cast<float>(outside), static_cast<float>(centre)};
  }

  PlaneShape transposed_shape() const {
    return {spec_.plane.shape.height, spec_.plane.shape.width, SampleType::kF32};
  }

  SeparableSpec spec_;
  std::vector<Buffer> taps_;
  std::vector<Filter> filters_;
};

}  // namespace

std::unique_ptr<PlaneKernel> make_float_separable(const SeparableSpec& spec, CudaDevice& device) {
  return std::make_unique<FloatSeparable>(spec, device);
}

}  // namespace framepipe::kernels::cuda
