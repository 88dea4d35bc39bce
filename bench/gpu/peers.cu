#include <nppi.h>

#include <algorithm>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>

#include "bench/gpu/peers.h"
#include "kernels/common/cuda/launch.cuh"
#include "kernels/equalize/equalize.h"

namespace framepipe::bench {
namespace {

constexpr int kValues = 256;

void check_npp(NppStatus status) {
  if (status < 0) throw Error("NPP failed with status " + std::to_string(status));
}

NppStreamContext npp_context(const CudaStream& stream) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, stream.gpu().ordinal), "describe the GPU");
  return {.hStream = stream.handle(),
          .nCudaDeviceId = stream.gpu().ordinal,
          .nMultiProcessorCount = properties.multiProcessorCount,
          .nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor,
          .nMaxThreadsPerBlock = properties.maxThreadsPerBlock,
          .nSharedMemPerBlock = properties.sharedMemPerBlock,
          .nCudaDevAttrComputeCapabilityMajor = properties.major,
          .nCudaDevAttrComputeCapabilityMinor = properties.minor,
          .nStreamFlags = cudaStreamNonBlocking};
}

/// Calls one of NPP's filters with a border, which all take these arguments around their own.
template <typename Filter, typename... Own>
void filter(Filter call, const NppStreamContext& context, const Plane& input, const Plane& output,
            Own... own) {
  const NppiSize size{input.width, input.height};
  check_npp(call(input.row<Npp8u>(0, 0), static_cast<int>(input.pitch), size, NppiPoint{0, 0},
                 output.row<Npp8u>(0, 0), static_cast<int>(output.pitch), size, own...,
                 NPP_BORDER_REPLICATE, context));
}

/// The step between CUB's histogram and NPP's lookup, which neither library has.
__global__ void make_palette(const unsigned* counts, unsigned samples, Npp8u* palette) {
  using Scan = cub::BlockScan<unsigned, kValues>;
  __shared__ Scan::TempStorage storage;
  __shared__ unsigned lowest;
  const unsigned count = counts[threadIdx.x];
  unsigned at_most = 0;
  Scan(storage).InclusiveSum(count, at_most);
  if (count != 0 && count == at_most) lowest = count;
  __syncthreads();
  palette[threadIdx.x] =
      kernels::equalized(threadIdx.x, at_most, lowest, samples, {0, kValues - 1});
}

}  // namespace

Peers::Peers(CudaDevice& device, CudaStream& stream, PlaneShape shape)
    : device_(device), stream_(stream), shape_(shape) {}

template <typename T>
T* Peers::allocate(std::size_t count) {
  return reinterpret_cast<T*>(
      buffers_.emplace_back(device_.allocate(MemorySpace::kDevice, count * sizeof(T))).get());
}

const float* Peers::upload(const std::vector<float>& values) {
  return reinterpret_cast<const float*>(buffers_.emplace_back(device_.upload<float>(values)).get());
}

std::vector<Peer> Peers::gaussian(const std::vector<double>& taps) {
  const NppStreamContext context = npp_context(stream_);
  const float* weights = upload({taps.begin(), taps.end()});
  const int length = static_cast<int>(taps.size());
  const Plane between = stack_at(allocate<std::byte>(stacked_bytes(shape_, 1)), shape_, 1);
  const auto two_calls = [=](const Plane& input, const Plane& output) {
    filter(nppiFilterRowBorder32f_8u_C1R_Ctx, context, input, between, weights, length, length / 2);
    filter(nppiFilterColumnBorder32f_8u_C1R_Ctx, context, between, output, weights, length,
           length / 2);
  };
  const auto one_call = [=](const Plane& input, const Plane& output) {
    filter(nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, context, input, output, length, weights);
  };
  return {{"NPP", two_calls, length / 2}, {"NPP", one_call, length / 2}};
}

Peer Peers::box(int radius) {
  const auto run = [radius, context = npp_context(stream_)](const Plane& input,
                                                            const Plane& output) {
    filter(nppiFilterBoxBorder_8u_C1R_Ctx, context, input, output,
           NppiSize{2 * radius + 1, 2 * radius + 1}, NppiPoint{radius, radius});
  };
  return {"NPP", run, radius};
}

Peer Peers::convolve(const std::vector<std::vector<double>>& weights) {
  std::vector<float> flipped;  // NPP convolves, and framepipe correlates
  for (const std::vector<double>& row : weights)
    flipped.insert(flipped.end(), row.begin(), row.end());
  std::reverse(flipped.begin(), flipped.end());
  const int side = static_cast<int>(weights.size());
  const auto run = [side, kernel = upload(flipped), context = npp_context(stream_)](
                       const Plane& input, const Plane& output) {
    filter(nppiFilterBorder32f_8u_C1R_Ctx, context, input, output, kernel, NppiSize{side, side},
           NppiPoint{side / 2, side / 2});
  };
  return {"NPP", run, side / 2};
}

Peer Peers::equalize() {
  auto* counts = allocate<unsigned>(kValues);
  auto* palette = allocate<Npp8u>(kValues);
  const auto count = [this, counts](void* scratch, std::size_t& bytes, const Npp8u* samples) {
    check_cuda(cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, counts, kValues + 1, 0,
                                                   kValues, shape_.width, shape_.height,
                                                   static_cast<std::size_t>(aligned_pitch(shape_)),
                                                   stream_.handle()),
               "count with CUB");
  };
  std::size_t scratch_bytes = 0;
  count(nullptr, scratch_bytes, nullptr);
  const auto run = [=, this, scratch = allocate<std::byte>(scratch_bytes),
                    context = npp_context(stream_)](const Plane& input,
                                                    const Plane& output) mutable {
    count(scratch, scratch_bytes, input.row<Npp8u>(0, 0));
    kernels::cuda::launch(stream_, make_palette, {1, kValues}, counts, input.width * input.height,
                          palette);
    check_npp(nppiLUTPalette_8u_C1R_Ctx(input.row<Npp8u>(0, 0), static_cast<int>(input.pitch),
                                        output.row<Npp8u>(0, 0), static_cast<int>(output.pitch),
                                        {input.width, input.height}, palette, 8, context));
  };
  return {"CUB + NPP", run};
}

}  // namespace framepipe::bench
