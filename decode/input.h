#pragma once

// The way into decode/. `open_input` reads an input's header and first frame, and describes it as a
// Recording. `Input::decode` then chooses a decoder, and gives a FrameSource to pull frames from.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/device.h"
#include "core/setup_cache.h"
#include "media/recording.h"

namespace framepipe::decode {

class DecoderPool;

enum class Latency {
  kAuto,    ///< an address is a live feed, but a web server's only if it sends multipart JPEG
  kLow,     ///< so is a pipe, and all from a web server that is not a download
  kNormal,  ///< a feed is read as a file is, and loses no frame
};

/// The config's keys of the same names. Times are in seconds.
struct LiveOptions {
  Latency latency = Latency::kAuto;
  std::optional<double> idle_timeout;
  double max_backlog = 1;
};

struct InputOptions {
  /// A file, `-` for standard input, a network address, or, if no file has that name, a pattern of
  /// numbered images.
  std::string path;
  std::optional<double> sequence_fps;  ///< empty unless the user gave one
  Trim trim;
  /// A request to stop ends any wait for data, and the source gives no more frames.
  std::stop_token stop;
  LiveOptions live;
};

enum class DecoderChoice { kAuto, kSoftware, kNvdec };

struct DecodeOptions {
  DecoderChoice decoder = DecoderChoice::kAuto;
  int threads = 1;
  /// The most frames that the caller holds at once.
  int frames_held = 1;
  /// The memory that decoding may take. It uses fewer threads or sessions to stay within these.
  std::size_t host_bytes = kNoMemoryLimit;
  std::size_t device_bytes = kNoMemoryLimit;
  SetupCache* cache = nullptr;      ///< the worker's, for a single photo; may be null
  DecoderPool* decoders = nullptr;  ///< the GPU's, if the run has other inputs; may be null
};

struct DecoderPlan {
  std::string name;  ///< for the summary: `h264 (software, 16 threads)`
  bool on_device = false;
  bool uses_nvdec = false;     ///< and not the GPU's CUDA cores, as a JPEG does
  std::size_t host_bytes = 0;  ///< at most, with the frames that the caller holds
  std::size_t device_bytes = 0;
  /// Why a GPU's decoders are not used, or only one. It is logged when decoding starts.
  std::string note;
  int frames_delayed = 0;  ///< of a live feed, if it takes several threads to keep up
};

/// Gives each frame of an input once, in order, unless the trim or an edit list leaves it out, or
/// it is a live feed's and has waited too long.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  virtual DecoderPlan plan() const = 0;

  /// The next frame, complete and read-only, as a batch of one; empty at the end or once stopped.
  /// It has the recording's format, in host memory or, planar or semi-planar, in device memory. Its
  /// memory is reused once released, so hold it until copies from it have finished. Call from one
  /// thread.
  virtual std::optional<Batch> next() = 0;

  /// Waits until `deadline` at most, in `steady_seconds`. True if `next` would then not wait for a
  /// live feed.
  virtual bool has_next_by(double /*deadline*/) { return true; }

  /// After the last frame: how many of a live feed's were left out in order to keep up with it.
  virtual std::int64_t frames_dropped() const { return 0; }

  /// After the last frame: what is wrong with the input, if any of it could not be read.
  virtual std::optional<std::string> damage() const = 0;
};

/// An opened input, whose format is known.
class Input {
 public:
  virtual ~Input() = default;

  virtual const media::Recording& recording() const = 0;

  /// Chooses a decoder, and throws if there is none. Nothing is read and no frame memory is taken
  /// until the source's first `next`, so a source can be dropped before that and another made. The
  /// input and the device must outlive it. `on_packet` may be empty.
  virtual std::unique_ptr<FrameSource> decode(Device& device, const DecodeOptions& options,
                                              media::PacketHandler on_packet) = 0;
};

/// Throws an Error that names the cause if the input cannot be read or holds no picture.
std::unique_ptr<Input> open_input(const InputOptions& options);

/// True if the file carries the tag that framepipe puts on its outputs. Reads only its header.
bool is_framepipe_output(const std::filesystem::path& path);

/// A line for each decoder that really opens on `device`, for `framepipe info`.
std::vector<std::string> working_decoders(Device& device);

}  // namespace framepipe::decode
