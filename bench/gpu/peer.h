// A peer is another library that does a stage's work. It may have several ways to do it, or none,
// and the benchmark times and checks them all.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/gpu_device.h"
#include "core/parameters.h"

namespace framepipe::bench {

/// The 8-bit frames that a peer works on, and where.
struct PeerSetup {
  CudaDevice& device;
  CudaStream& stream;
  Plane input;
  Plane output;
};

/// One way to make one of a stage's outputs.
struct Way {
  std::string peer;
  std::string name;
  std::function<void()> run;  ///< queues the work for all the frames
  int margin = 0;  ///< its borders are replicated, so this many samples at each edge may differ
};

using Ways = std::vector<Way>;

/// It must outlive its ways.
class Peer {
 public:
  virtual ~Peer() = default;

  /// `taps` are those of `sigma`, for a library that takes one or the other.
  virtual Ways gaussian(double sigma, const NumberList& taps) = 0;
  virtual Ways box(int radius) = 0;

  /// Any filter whose rows and columns have the same taps.
  virtual Ways separable(const NumberList& taps) = 0;
  virtual Ways convolve(const NumberRows& weights) = 0;
  virtual Ways equalize() = 0;

  virtual Ways unsharp(double /*sigma*/, int /*radius*/, double /*amount*/) { return {}; }
  virtual Ways clahe(double /*clip*/, int /*tiles_x*/, int /*tiles_y*/) { return {}; }
};

/// Up to this radius, a separable filter is also tried in one call with its whole window. Beyond
/// it two passes are far faster, and the one call would take minutes for the widest.
inline constexpr int kMaxOnePassRadius = 7;

class CvCudaLibrary;

std::unique_ptr<Peer> make_npp_peer(const PeerSetup& setup);
std::unique_ptr<Peer> make_cvcuda_peer(const CvCudaLibrary& library, const PeerSetup& setup);

}  // namespace framepipe::bench
