#include "bench/cpu/workloads.h"

#include <fmt/core.h>

#include <numeric>
#include <opencv2/imgproc.hpp>

#include "tests/reference/filters.h"
#include "tests/reference/tone.h"
#include "tests/reference/wavelets.h"

namespace framepipe::bench {
namespace {

using namespace kernels;

using reference::Content;
using reference::Image;
using Images = std::vector<Image>;

Buffer host_memory(Device& device, std::size_t bytes) {
  return bytes == 0 ? nullptr : device.allocate(MemorySpace::kHost, bytes);
}

Step step_of(const std::shared_ptr<PlaneKernel>& kernel, Device& device, Stream& stream) {
  return [kernel, &stream, scratch = host_memory(device, kernel->scratch_bytes(1))](
             const Plane& input, std::span<const Plane> outputs) {
    kernel->run(stream, input, outputs, scratch.get());
  };
}

Step step_of(const std::shared_ptr<ToneKernel>& kernel, Device& device, Stream& stream) {
  return [kernel, &stream, scratch = host_memory(device, kernel->scratch_bytes(1)),
          tables = host_memory(device, kernel->table_entries() * sizeof(std::uint16_t))](
             const Plane& input, std::span<const Plane> outputs) {
    auto* const entries = reinterpret_cast<std::uint16_t*>(tables.get());
    kernel->make_tables(stream, input, entries, scratch.get());
    kernel->apply_tables(stream, input, entries, outputs[0]);
  };
}

template <typename Spec, typename Result>
Workload workload(std::string name, const Spec& spec, Result (*expect)(const Spec&, const Image&),
                  double tolerance = 1) {
  const auto prepare = [spec](Device& device, Stream& stream) {
    return step_of(make_kernel(spec, device), device, stream);
  };
  return {std::move(name),
          spec.plane,
          [=](const Image& frame) { return Images{expect(spec, frame)}; },
          {{"framepipe", tolerance, prepare}}};
}

cv::Mat view_of(const Plane& plane) {
  return {plane.height, plane.width, plane.type == SampleType::kU8 ? CV_8U : CV_16U, plane.data,
          static_cast<std::size_t>(plane.pitch)};
}

/// `call(from, to, output)` makes one output. OpenCV's fixed-point paths are less accurate.
void add_peer(Workload& work, const std::string& name,
              const std::function<void(const cv::Mat&, cv::Mat&, int)>& call) {
  Step step = [call](const Plane& input, std::span<const Plane> outputs) {
    for (int i = 0; i < std::ssize(outputs); ++i) {
      cv::Mat to = view_of(outputs[i]);
      call(view_of(input), to, i);
    }
  };
  work.contenders.push_back({"opencv_" + name, 3, [step](Device&, Stream&) { return step; }});
}

Workload blurs(std::string name, const PlaneTraits& plane, const std::vector<double>& sigmas,
               double epsilon) {
  SeparableSpec spec{plane};
  for (const double sigma : sigmas) {
    const std::vector<double> weights = reference::gaussian_weights(sigma, epsilon);
    spec.filters.push_back({weights, weights});
  }
  Workload work = workload(std::move(name), spec, reference::separable);
  add_peer(work, "GaussianBlur", [=](const cv::Mat& from, cv::Mat& to, int i) {
    const int side = static_cast<int>(spec.filters[i].x.size());
    cv::GaussianBlur(from, to, {side, side}, sigmas[i]);
  });
  add_peer(work, "sepFilter2D", [=](const cv::Mat& from, cv::Mat& to, int i) {
    cv::sepFilter2D(from, to, -1, spec.filters[i].x, spec.filters[i].y);
  });
  return work;
}

Workload equalize(std::string name, const PlaneTraits& plane, Content content) {
  Workload work = workload(std::move(name), EqualizeSpec{plane, {0, plane.max_value()}},
                           reference::equalize, 0);
  work.content = content;
  if (plane.depth == 8)
    add_peer(work, "equalizeHist",
             [](const cv::Mat& from, cv::Mat& to, int) { cv::equalizeHist(from, to); });
  return work;
}

Workload clahe(const PlaneTraits& plane) {
  const ClaheSpec spec{plane, {0, plane.max_value()}};
  Workload work = workload("clahe", spec, reference::clahe);
  if (plane.depth == 8) {
    add_peer(work, "CLAHE",
             [peer = cv::createCLAHE(spec.clip, {spec.tiles_x, spec.tiles_y})](
                 const cv::Mat& from, cv::Mat& to, int) { peer->apply(from, to); });
  }
  return work;
}

Workload box(const PlaneTraits& plane, int radius) {
  Workload work =
      workload(fmt::format("box_r{}", radius), BoxSpec{plane, radius, radius}, reference::box, 0.5);
  add_peer(work, "blur", [side = 2 * radius + 1](const cv::Mat& from, cv::Mat& to, int) {
    cv::blur(from, to, {side, side});
  });
  return work;
}

Workload convolve(const PlaneTraits& plane, int side) {
  reference::Random random(side);
  ConvolveSpec spec{plane, side, side, std::vector<double>(side * side)};
  for (double& weight : spec.weights) weight = random.between(1, 9);
  spec.divisor = std::accumulate(spec.weights.begin(), spec.weights.end(), 0.0);
  Workload work = workload(fmt::format("convolve_{0}x{0}", side), spec, reference::convolve);
  const cv::Mat weights = cv::Mat(spec.weights).reshape(1, side) / spec.divisor;
  add_peer(work, "filter2D", [weights](const cv::Mat& from, cv::Mat& to, int) {
    cv::filter2D(from, to, -1, weights);
  });
  return work;
}

Workload dwt(const PlaneTraits& plane) {
  const auto expect = [](const DwtSpec& spec, const Image& frame) {
    return reference::dwt(spec, frame);
  };
  Workload work = workload("dwt_97", DwtSpec{plane, 3}, +expect, 0.00002 * (1 << plane.depth));
  work.makes_floats = true;
  return work;
}

}  // namespace

std::vector<Workload> cpu_workloads(const PlaneTraits& plane) {
  const std::vector<double> five{1.6, 2.2627, 3.2, 4.5254, 6.4};
  return {blurs("five_sigmas_short", plane, five, 0.1725),
          blurs("five_sigmas", plane, five, 0.0001),
          blurs("gaussian_r3", plane, {1.6}, 0.1725),
          blurs("gaussian_r7", plane, {1.6}, 0.0001),
          equalize("equalize", plane, Content::kScene),
          equalize("equalize_sky", plane, Content::kSky),
          clahe(plane),
          box(plane, 1),
          box(plane, 7),
          box(plane, 31),
          box(plane, kMaxBoxRadius),
          convolve(plane, 3),
          convolve(plane, 5),
          convolve(plane, 7),
          convolve(plane, 25),
          dwt(plane),
          workload("denoise", DenoiseSpec{plane, reference::noise_gains(3)}, reference::denoise)};
}

}  // namespace framepipe::bench
