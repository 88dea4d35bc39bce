#pragma once

// The way into encode/. `make_sink` gives a Sink for one output, by its extension. Behind it,
// codec/ has the encoders, mux/ the containers, image/ the image files, and sinks/ puts them
// together.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/device.h"
#include "core/memory.h"
#include "core/setup_cache.h"
#include "encode/files/rules.h"
#include "encode/notices.h"
#include "framepipe/error.h"
#include "media/framing.h"
#include "media/recording.h"

namespace framepipe::encode {

enum class OutputKind { kVideo, kY4m, kArray, kImages };

/// By the extension, in any letter case; `-`, and a pipe or device with no extension, are y4m. An
/// address is a video.
/// Throws a UsageError that lists the known ones.
OutputKind output_kind(const std::filesystem::path& path);

/// What an output is asked to leave out.
struct Drop {
  bool location = false;  ///< and all that may hold one
  bool audio = false;
  bool subtitles = false;  ///< and captions
  bool data = false;       ///< data tracks, and the frames' user data
  bool sidecar = false;

  bool covers_subtitles() const { return subtitles || location; }
  bool covers_data() const { return data || location; }
  bool covers_sidecar() const { return sidecar || location; }

  bool operator==(const Drop&) const = default;
};

/// The config's keys for one output, less its path and chain. Empty means the default.
struct EncodeSettings {
  std::optional<std::string> codec;
  std::optional<double> crf;
  std::optional<std::string> preset;
  std::optional<std::int64_t> bitrate;  ///< bits a second
  std::optional<int> gop;               ///< the most frames from one key frame to the next
  std::optional<int> quality;
  std::optional<std::string> pixel_format;
  std::map<std::string, std::string> options;
  bool wants_aac = false;
  bool faststart = false;  ///< an MP4's or MOV's index comes before its frames
  Drop drop;
  media::GivenCamera camera;  ///< the config's, for images
};

/// Throws a UsageError for what is wrong whatever the input: an unknown codec, preset or pixel
/// format, a codec that the container cannot hold, a key that this kind of output has no use for.
void check_settings(const std::filesystem::path& path, const EncodeSettings& settings);

/// One file to write, or one set of images.
struct SinkSetup {
  /// The final name of the file, or of the CSV that lists a video's images. It has no placeholders,
  /// and exists only once the output is complete. `-` is standard output. Missing folders are made.
  std::filesystem::path path;
  /// If the output is an address, this has it whole, and `path` has it without its secrets.
  std::string address;
  /// For a video's images, and only then: the name of each.
  std::function<std::filesystem::path(std::int64_t frame_index)> image_path;
  EncodeSettings settings;
  FrameFormat format;  ///< what the chain makes, coefficients too
  const media::Recording& recording;
  Device& device;
  int threads = 1;
  double selection_seconds = 0;  ///< the chain keeps one frame in this time; 0 if it keeps all
  /// A frame is to be encoded and written as soon as it comes, though that costs bits and speed.
  bool low_latency = false;
  FileRules rules;
  /// The part of the input's picture that the chain's frames show; empty if they are not one view.
  std::optional<media::Framing> framing = media::Framing{};
  /// Shared by the sinks of one input.
  std::shared_ptr<Notices> notices = std::make_shared<Notices>();
  SetupCache* cache = nullptr;  ///< the worker's, for a single photo; may be null

  void warn(const std::string& text) const { notices->add(log::Level::kWarning, path, text); }
};

struct DroppedStream {
  static constexpr int kNoIndex = -1;  ///< for the kinds `metadata` and `location`

  int index = 0;
  std::string kind;
  std::string reason;
};

/// An encoder that an output's `codec` prefers to the one that was chosen.
struct SkippedEncoder {
  std::string name;
  std::string reason;
  bool is_routine = false;  ///< true of every run on this back end, and so not worth showing

  /// For people: `not h264_nvenc: this GPU has no NVENC`.
  std::string describe() const { return "not " + name + ": " + reason; }
};

/// How an output to an address went.
struct Transmission {
  std::int64_t frames_dropped = 0;  ///< as its receiver was slow, or was not there
  std::int64_t bytes = 0;           ///< of the packets that were sent
  int connections = 0;
  bool has_kept_pace = false;  ///< a file was sent about as fast as it plays
};

/// The reader of a pipe has closed it.
class ReaderGone : public Error {
 public:
  using Error::Error;
};

enum class Ending {
  kComplete,     ///< the output takes its final name
  kInterrupted,  ///< what was written stays, playable, as NAME.partial.EXT
};

/// Encodes batches to one output. The calls come in this order: `grant_memory`, `open`, `write` for
/// each batch, `drain`, and `commit` once every sink of the input has drained.
///
/// Destroyed without `commit` or `salvage`, it removes what it wrote and leaves any earlier file of
/// that name as it was.
class Sink {
 public:
  virtual ~Sink() = default;

  /// What `write` takes; the plan converts to it, and downloads if the space is the host's.
  virtual const FrameFormat& format() const = 0;
  virtual MemorySpace space() const { return MemorySpace::kHost; }

  /// How many of the format's planes `write` reads. The rest are not downloaded.
  virtual int planes_read() const { return format().plane_count(); }

  /// The memory that the sink will take from `open` on. It leaves out what the sink has already
  /// allocated from the device, since the device's budgets show that.
  virtual MemoryDemand memory_demand() const { return {}; }

  /// If a stand-in such as NVENC serves the output's codec, puts the software encoder in its place
  /// and returns true. The format, space and demand may then differ. Call before `grant_memory`.
  virtual bool drop_stand_in(const std::string& /*reason*/) { return false; }

  /// Says how much of its demand the sink may take. Without this call, it takes the least.
  virtual void grant_memory(MemoryAmount /*granted*/) {}

  virtual std::string encoder_name() const = 0;
  virtual std::vector<SkippedEncoder> skipped_encoders() const { return {}; }

  /// Creates the file, as NAME.partial.EXT. Nothing on disk changes before this.
  virtual void open() = 0;

  /// Takes finished frames, in order, from one thread, and keeps no hold on their memory.
  virtual void write(const Batch& batch) = 0;

  /// Queues a packet of another track, as a PacketHandler gets it. Another thread may call this
  /// during `write`, and does not wait for it.
  virtual void offer(const AVPacket& /*packet*/) {}

  /// Does all the remaining work that can fail: flushes the encoder, and completes and closes the
  /// files, still under their partial names.
  virtual void drain(Ending ending) = 0;

  /// Gives the files their final names, as the setup's rules allow. After an interrupt, they keep
  /// their partial names.
  virtual void commit() {}

  /// In place of `commit`, after a failure: keeps what was written, under its partial name.
  virtual void salvage() {}

  /// After `commit`, even one that threw: the final names that files took, images of a video aside.
  virtual std::vector<std::filesystem::path> names_taken() const { return {}; }

  /// After `commit`: the name that the main file was left with, final or partial.
  virtual std::filesystem::path location() const { return {}; }

  /// After `drain`: true if a stop came while a pipe's reader stalled, so that it lacks the end.
  virtual bool is_cut_short() const { return false; }

  /// After `drain`: the size of all that was written, less any sidecar.
  virtual std::int64_t bytes_written() const { return 0; }

  /// After `drain`; empty unless the output is an address.
  virtual std::optional<Transmission> transmission() const { return std::nullopt; }

  /// The input's streams that this output does not hold.
  virtual std::vector<DroppedStream> dropped_streams() const { return {}; }

  /// After `drain`, of a video's images: how many have no position. Empty for other outputs.
  virtual std::optional<std::int64_t> frames_without_position() const { return std::nullopt; }
};

/// Chooses and opens the encoder, so that all it can refuse is refused now. Touches no file.
std::unique_ptr<Sink> make_sink(const SinkSetup& setup);

/// Commits the sinks of one input, all of which have drained. If a rename fails, it still commits
/// the others, and then throws an Error that says which outputs took their names.
void commit_all(std::span<Sink* const> sinks);

/// Every file that the sink for `path` may create or replace beside `path` itself, less a video's
/// images: its partial file and its copies of `sidecars`. None may be an input.
std::vector<std::filesystem::path> companion_paths(const std::filesystem::path& path,
                                                   std::span<const std::filesystem::path> sidecars);

}  // namespace framepipe::encode
