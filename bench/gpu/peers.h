#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/gpu_device.h"

namespace framepipe::bench {

/// One way in which NVIDIA's libraries do a stage's work for one output, on one 8-bit frame.
struct Peer {
  std::string name;
  std::function<void(const Plane& input, const Plane& output)> run;
  int margin = 0;  ///< its borders are replicated, so this many samples at each edge may differ
};

/// Makes peers that work on one stream, on frames of one shape. It must outlive them.
class Peers {
 public:
  Peers(CudaDevice& device, CudaStream& stream, PlaneShape shape);

  /// Each of NPP's ways to do it.
  std::vector<Peer> gaussian(const std::vector<double>& taps);
  Peer box(int radius);
  Peer convolve(const std::vector<std::vector<double>>& weights);
  Peer equalize();

 private:
  template <typename T>
  T* allocate(std::size_t count);
  const float* upload(const std::vector<float>& values);

  CudaDevice& device_;
  CudaStream& stream_;
  PlaneShape shape_;
  std::vector<Buffer> buffers_;
};

}  // namespace framepipe::bench
