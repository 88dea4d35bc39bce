#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "framepipe/array.h"
#include "framepipe/export.h"
#include "framepipe/options.h"
#include "framepipe/run.h"

namespace framepipe {

struct ReadRequest {
  ConfigSource config;  ///< for its settings and its shared chain; its outputs are not made
  std::string input;    ///< a file or a sequence pattern
  int batch = 8;        ///< frames in each batch but the last
  Trim trim;
  double fps = kDefaultFps;
  std::stop_token stop;  ///< ends any wait, and then the frames
};

struct FramePlane {
  ArrayFormat format;  ///< of one channel
  ArrayView view;      ///< with both strides set
};

struct FrameTime {
  std::int64_t index = 0;  ///< among all the input's shown frames
  std::int64_t pts = 0;    ///< as an output would have it, in the batch's time base
  double seconds = 0;      ///< since the input's first shown frame
};

/// Processed frames, as stored: `rotation` and `mirrored` say how to show them.
struct FrameBatch {
  int level = 0;
  double sigma = 0;  ///< the blur of a pyramid's level
  /// Y; or Y, U and V; or R, G and B; then any alpha. Each frame of RGB has its planes one after
  /// another; otherwise each plane has its frames one after another.
  std::vector<FramePlane> planes;
  std::vector<FrameTime> times;
  int time_base_num = 0;
  int time_base_den = 1;
  std::string pixel_format;  ///< `gray`, `yuv420p10`, `rgbp`, `rgbap16`...
  bool is_rgb = false;
  bool full_range = false;
  bool mirrored = false;  ///< left to right, before the rotation
  int rotation = 0;       ///< degrees clockwise

  /// Owns the planes, which are complete. The caller may read and write them on any stream for as
  /// long as a copy of this lives, even after the Reader is gone. The memory is not reused until
  /// the GPU work that was queued before the last copy was dropped has finished.
  std::shared_ptr<void> memory;
};

/// Decodes one input and runs a chain on it, ahead of the caller and on threads of its own. The
/// frames stay where the chain ran.
class FRAMEPIPE_API Reader {
 public:
  /// Opens the input and plans the work. Throws what `framepipe check` would report.
  explicit Reader(const ReadRequest& request);
  Reader(Reader&& other) noexcept;
  Reader& operator=(Reader&& other) noexcept;
  ~Reader();

  /// Waits for the next batch; empty at the end. A pyramid gives each of its levels in turn for the
  /// same frames. Throws if the work failed. Call from one thread at a time.
  std::optional<FrameBatch> next();

  /// Empty until `next` has given the end. It tells if the input was damaged.
  const std::optional<RunResult>& result() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framepipe
