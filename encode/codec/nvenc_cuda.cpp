#include <mutex>
#include <set>
#include <tuple>

#include "encode/codec/device_feed.h"
#include "encode/codec/gpu_encoders.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

/// A session can open and still fail at its first frame, when it is too late to choose another.
void prove_nvenc(const EncoderRequest& request, CudaDevice& device) {
  static std::mutex mutex;
  static std::set<std::tuple<int, const AVCodec*, int>> proven;
  const std::tuple kind(device.gpu().ordinal, request.codec, request.format.depth);
  const std::scoped_lock lock(mutex);
  if (proven.contains(kind)) return;

  FfmpegEncoder trial(request, make_device_feed(request.format, device));
  int packets = 0;
  const av::PacketConsumer count = [&](av::Packet /*packet*/) { ++packets; };
  trial.encode(make_trial_batch(request.format, device), count);
  trial.flush(count);
  if (packets != 1) throw Error(trial.name() + " gave nothing for a trial frame");
  proven.insert(kind);
}

}  // namespace

std::unique_ptr<Encoder> open_nvenc(EncoderRequest request, CudaDevice& device) {
  request.format.layout = Layout::kSemiPlanar;
  prove_nvenc(request, device);
  return std::make_unique<FfmpegEncoder>(request, make_device_feed(request.format, device));
}

}  // namespace framepipe
