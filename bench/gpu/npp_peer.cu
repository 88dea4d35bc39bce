// NPP as a peer, with CUB for the histogram. Their calls take one frame at a time.

#include <nppi.h>

#include <algorithm>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>

#include "bench/gpu/peer.h"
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

class NppPeer final : public Peer {
 public:
  explicit NppPeer(const PeerSetup& setup)
      : setup_(setup),
        context_(npp_context(setup.stream)),
        shape_(setup.input.shape()),
        between_(stack_at(allocate<std::byte>(stacked_bytes(shape_, 1)), shape_, 1)) {}

  Ways gaussian(double /*sigma*/, const NumberList& taps) override {
    const int length = static_cast<int>(taps.size());
    if (length / 2 > kMaxOnePassRadius) return {};
    const auto run = [this, length, weights = upload(taps)](const Plane& in, const Plane& out) {
      filter(nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, context_, in, out, length, weights);
    };
    return {way("FilterGaussAdvanced", run, length / 2)};
  }

  Ways box(int radius) override {
    const int side = 2 * radius + 1;
    const auto pass = [this](const Plane& in, const Plane& out, int width, int height) {
      filter(nppiFilterBoxBorder_8u_C1R_Ctx, context_, in, out, NppiSize{width, height},
             NppiPoint{width / 2, height / 2});
    };
    const auto one_pass = [=](const Plane& in, const Plane& out) { pass(in, out, side, side); };
    const auto two_passes = [=, this](const Plane& in, const Plane& out) {
      pass(in, between_, side, 1);
      pass(between_, out, 1, side);
    };
    int bytes = 0;
    check_npp(
        nppiFilterBoxBorderAdvancedGetDeviceBufferSize({shape_.width, shape_.height}, 1, &bytes));
    const auto advanced = [=, this, scratch = allocate<Npp8u>(bytes)](const Plane& in,
                                                                      const Plane& out) {
      const NppiSize size{in.width, in.height};
      check_npp(nppiFilterBoxBorderAdvanced_8u_C1R_Ctx(
          in.row<Npp8u>(0, 0), static_cast<int>(in.pitch), size, {0, 0}, out.row<Npp8u>(0, 0),
          static_cast<int>(out.pitch), size, {side, side}, {radius, radius}, NPP_BORDER_REPLICATE,
          scratch, context_));
    };
    Ways ways{way("FilterBox, two passes", two_passes, radius),
              way("FilterBoxAdvanced", advanced, radius)};
    if (radius <= kMaxOnePassRadius) ways.push_back(way("FilterBox", one_pass, radius));
    return ways;
  }

  Ways separable(const NumberList& taps) override {
    const int length = static_cast<int>(taps.size());
    const auto run = [this, length, weights = upload(taps)](const Plane& in, const Plane& out) {
      filter(nppiFilterRowBorder32f_8u_C1R_Ctx, context_, in, between_, weights, length,
             length / 2);
      filter(nppiFilterColumnBorder32f_8u_C1R_Ctx, context_, between_, out, weights, length,
             length / 2);
    };
    return {way("FilterRow and FilterColumn", run, length / 2)};
  }

  Ways convolve(const NumberRows& weights) override {
    NumberList flipped;  // NPP convolves, and framepipe correlates
    for (const NumberList& row : weights) flipped.insert(flipped.end(), row.begin(), row.end());
    std::reverse(flipped.begin(), flipped.end());
    const int side = static_cast<int>(weights.size());
    const auto run = [this, side, kernel = upload(flipped)](const Plane& in, const Plane& out) {
      filter(nppiFilterBorder32f_8u_C1R_Ctx, context_, in, out, kernel, NppiSize{side, side},
             NppiPoint{side / 2, side / 2});
    };
    return {way("Filter", run, side / 2)};
  }

  Ways unsharp(double sigma, int radius, double amount) override {
    int bytes = 0;
    check_npp(nppiFilterUnsharpGetBufferSize_8u_C1R(radius, sigma, &bytes));
    const auto run = [=, this, scratch = allocate<Npp8u>(bytes)](const Plane& in,
                                                                 const Plane& out) {
      check_npp(nppiFilterUnsharpBorder_8u_C1R_Ctx(
          in.row<Npp8u>(0, 0), static_cast<int>(in.pitch), {0, 0}, out.row<Npp8u>(0, 0),
          static_cast<int>(out.pitch), {in.width, in.height}, radius, sigma, amount,
          /*nThreshold=*/0, NPP_BORDER_REPLICATE, scratch, context_));
    };
    return {way("FilterUnsharp", run, radius)};
  }

  Ways equalize() override {
    auto* counts = allocate<unsigned>(kValues);
    auto* palette = allocate<Npp8u>(kValues);
    const auto count = [this, counts](void* scratch, std::size_t& bytes, const Npp8u* samples) {
      check_cuda(cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, counts, kValues + 1,
                                                     0, kValues, shape_.width, shape_.height,
                                                     static_cast<std::size_t>(setup_.input.pitch),
                                                     setup_.stream.handle()),
                 "count with CUB");
    };
    std::size_t scratch_bytes = 0;
    count(nullptr, scratch_bytes, nullptr);
    const auto run = [=, this, scratch = allocate<std::byte>(scratch_bytes)](
                         const Plane& in, const Plane& out) mutable {
      count(scratch, scratch_bytes, in.row<Npp8u>(0, 0));
      kernels::cuda::launch(setup_.stream, make_palette, {1, kValues}, counts, in.width * in.height,
                            palette);
      check_npp(nppiLUTPalette_8u_C1R_Ctx(in.row<Npp8u>(0, 0), static_cast<int>(in.pitch),
                                          out.row<Npp8u>(0, 0), static_cast<int>(out.pitch),
                                          {in.width, in.height}, palette, 8, context_));
    };
    return {{"CUB + NPP", "HistogramEven and LUTPalette", on_each_frame(run)}};
  }

 private:
  using FrameWork = std::function<void(const Plane& in, const Plane& out)>;

  std::function<void()> on_each_frame(const FrameWork& work) const {
    return [this, work] {
      for (int frame = 0; frame < setup_.input.frames; ++frame)
        work(setup_.input.frame_range(frame, 1), setup_.output.frame_range(frame, 1));
    };
  }

  Way way(const std::string& name, const FrameWork& work, int margin) const {
    return {"NPP", name, on_each_frame(work), margin};
  }

  template <typename T>
  T* allocate(std::size_t count) {
    buffers_.push_back(setup_.device.allocate(MemorySpace::kDevice, count * sizeof(T)));
    return reinterpret_cast<T*>(buffers_.back().get());
  }

  const float* upload(const NumberList& values) {
    buffers_.push_back(
        setup_.device.upload<float>(std::vector<float>(values.begin(), values.end())));
    return reinterpret_cast<const float*>(buffers_.back().get());
  }

  PeerSetup setup_;
  NppStreamContext context_;
  PlaneShape shape_;
  std::vector<Buffer> buffers_;
  Plane between_;  ///< one frame, between two passes
};

}  // namespace

std::unique_ptr<Peer> make_npp_peer(const PeerSetup& setup) {
  return std::make_unique<NppPeer>(setup);
}

}  // namespace framepipe::bench
