// CV-CUDA as a peer. Its filters take all the frames in one call. None of them is separable, so
// a blur is also tried as a pass along the rows and one down the columns.

#include <fmt/core.h>

#include <utility>

#include "bench/gpu/cvcuda_library.h"
#include "bench/gpu/peer.h"

namespace framepipe::bench {
namespace {

class CvCudaPeer final : public Peer {
 public:
  CvCudaPeer(const CvCudaLibrary& library, const PeerSetup& setup)
      : library_(library),
        setup_(setup),
        frames_(setup.input.frames),
        between_memory_(setup.device.allocate(MemorySpace::kDevice,
                                              stacked_bytes(setup.input.shape(), frames_))),
        between_(stack_at(between_memory_.get(), setup.input.shape(), frames_)) {}

  Ways gaussian(double sigma, const NumberList& taps) override {
    return blurs("Gaussian", static_cast<int>(taps.size()), [&](int width, int height) -> Call {
      // An operator keeps the weights of its last call, so each pass has its own.
      const Object blur = library_.make_operator(library_.create_gaussian, width, height, 0);
      return [=, this](Handle in, Handle out) {
        return library_.gaussian(blur.get(), setup_.stream.handle(), in, out, width, height, sigma,
                                 sigma, CvCudaLibrary::kReplicateBorder);
      };
    });
  }

  Ways box(int radius) override {
    return blurs("AverageBlur", 2 * radius + 1, [&](int width, int height) -> Call {
      const Object blur = library_.make_operator(library_.create_average_blur, width, height, 0);
      return [=, this](Handle in, Handle out) {
        return library_.average_blur(blur.get(), setup_.stream.handle(), in, out, width, height,
                                     width / 2, height / 2, CvCudaLibrary::kReplicateBorder);
      };
    });
  }

  Ways separable(const NumberList& taps) override {
    const int length = static_cast<int>(taps.size());
    return {way("Conv2D, two passes",
                {on_images(conv2d(taps, length, 1), setup_.input, between_),
                 on_images(conv2d(taps, 1, length), between_, setup_.output)},
                length / 2)};
  }

  Ways convolve(const NumberRows& weights) override {
    NumberList all;
    for (const NumberList& row : weights) all.insert(all.end(), row.begin(), row.end());
    const int side = static_cast<int>(weights.size());
    return {
        way("Conv2D", {on_images(conv2d(all, side, side), setup_.input, setup_.output)}, side / 2)};
  }

  Ways equalize() override {
    return in_batches("HistogramEq", [&](int batch) -> Call {
      const Object tables = library_.make_operator(library_.create_equalize, batch);
      return [=, this](Handle in, Handle out) {
        return library_.equalize(tables.get(), setup_.stream.handle(), in, out);
      };
    });
  }

  Ways clahe(double clip, int tiles_x, int tiles_y) override {
    return in_batches("CLAHE", [&](int batch) -> Call {
      const Object tables = library_.make_operator(library_.create_clahe, batch, tiles_x, tiles_y);
      return [=, this](Handle in, Handle out) {
        return library_.clahe(tables.get(), setup_.stream.handle(), in, out,
                              static_cast<float>(clip));
      };
    });
  }

 private:
  using Handle = CvCudaLibrary::Handle;
  using Object = CvCudaLibrary::Object;
  using Call = std::function<CvCudaLibrary::Status(Handle in, Handle out)>;

  /// A call with its frames, which are wrapped before anything is timed.
  struct Step {
    Call call;
    Object in;
    Object out;
  };

  Step on_tensors(Call call, const Plane& in, const Plane& out) const {
    return {std::move(call), library_.tensor(in), library_.tensor(out)};
  }

  Step on_images(Call call, const Plane& in, const Plane& out) const {
    return {std::move(call), library_.images(in), library_.images(out)};
  }

  Way way(const std::string& name, std::vector<Step> steps, int margin) const {
    const auto run = [this, steps = std::move(steps)] {
      for (const Step& step : steps) library_.check(step.call(step.in.get(), step.out.get()));
    };
    return {"CV-CUDA", name, run, margin};
  }

  Ways blurs(const std::string& name, int side,
             const std::function<Call(int width, int height)>& make) const {
    Ways ways{way(name + ", two passes",
                  {on_tensors(make(side, 1), setup_.input, between_),
                   on_tensors(make(1, side), between_, setup_.output)},
                  side / 2)};
    if (side / 2 <= kMaxOnePassRadius) {
      ways.push_back(
          way(name, {on_tensors(make(side, side), setup_.input, setup_.output)}, side / 2));
    }
    return ways;
  }

  /// These operators read each frame twice. A small batch stays in the cache and a large one takes
  /// fewer launches, so each size is a way.
  Ways in_batches(const std::string& name, const std::function<Call(int batch)>& make) const {
    Ways ways;
    for (int batch = 1; frames_ % batch == 0; batch *= 2) {
      const Call call = make(batch);
      std::vector<Step> steps;
      for (int first = 0; first < frames_; first += batch) {
        steps.push_back(on_tensors(call, setup_.input.frame_range(first, batch),
                                   setup_.output.frame_range(first, batch)));
      }
      ways.push_back(way(fmt::format("{}, batches of {}", name, batch), std::move(steps), 0));
    }
    return ways;
  }

  Call conv2d(const NumberList& weights, int width, int height) {
    Plane kernel = packed_at(upload(std::vector<float>(weights.begin(), weights.end())),
                             {width, height, SampleType::kF32}, frames_);
    kernel.frame_stride = 0;  // all the frames share it
    const Object kernels = library_.images(kernel);
    constexpr std::int32_t kMiddle = -1;
    const Object anchors = library_.pairs(upload(std::vector(2 * frames_, kMiddle)), frames_);
    const Object filter = library_.make_operator(library_.create_conv2d);
    return [=, this](Handle in, Handle out) {
      return library_.conv2d(filter.get(), setup_.stream.handle(), in, out, kernels.get(),
                             anchors.get(), CvCudaLibrary::kReplicateBorder);
    };
  }

  template <typename T>
  std::byte* upload(const std::vector<T>& values) {
    return uploads_.emplace_back(setup_.device.upload<T>(values)).get();
  }

  const CvCudaLibrary& library_;
  PeerSetup setup_;
  int frames_;
  Buffer between_memory_;
  Plane between_;  ///< all the frames, between two passes
  std::vector<Buffer> uploads_;
};

}  // namespace

std::unique_ptr<Peer> make_cvcuda_peer(const CvCudaLibrary& library, const PeerSetup& setup) {
  return std::make_unique<CvCudaPeer>(library, setup);
}

}  // namespace framepipe::bench
