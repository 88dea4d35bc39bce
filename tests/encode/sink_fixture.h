#pragma once

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "encode/sink.h"
#include "tests/support/files.h"
#include "tests/support/log_capture.h"
#include "tests/support/process.h"

namespace framepipe::test {

FrameFormat picture_format(std::string_view pixel_format, int width = 64, int height = 48);

/// A smooth picture that differs by plane and by frame.
int pattern_value(const FrameFormat& format, int plane, int x, int y, std::int64_t frame);

/// The pattern's first `frames` frames, laid out as FFmpeg's `rawvideo`.
std::string raw_pattern(const FrameFormat& format, int frames, int planes = kMaxPlanes);

/// `ffprobe -show_entries`, one value or one comma-separated row to a line, with no blank lines.
std::string probe(const std::filesystem::path& path, const std::string& entries,
                  const std::string& streams = "v:0");

std::string decode_raw(const std::filesystem::path& path, const std::string& pixel_format,
                       const std::string& filter = "null");

/// Of two runs of bytes of one length.
double mean_error(const std::string& left, const std::string& right);

/// While it lives, a write past `bytes` in any file fails, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : earlier_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, earlier_handler_);
  }

 private:
  rlimit earlier_{};
  void (*earlier_handler_)(int);
};

/// Drains and commits a sink that is its input's only one.
void finish(encode::Sink& sink, encode::Ending ending = encode::Ending::kComplete);

/// Drives one sink as the pipeline does, in a folder of its own, and keeps the log.
class SinkTest : public ::testing::Test {
 protected:
  SinkTest();

  /// A `{}` in `name` makes it a set of images, with `frames.csv`.
  std::unique_ptr<encode::Sink> make(const std::string& name,
                                     const encode::EncodeSettings& settings = {});

  /// Converts planar host frames to what the sink takes, and writes them.
  void deliver(encode::Sink& sink, Batch batch);

  /// Writes the pattern, at `times` or else at the recording's rate.
  void feed(encode::Sink& sink, int frames);

  /// A whole output; returns its path.
  std::filesystem::path write(const std::string& name, const encode::EncodeSettings& settings = {},
                              int frames = 5);

  std::set<std::string> files() const;

  TempFolder folder;
  std::unique_ptr<Device> device;
  media::Recording recording;
  std::vector<std::int64_t> times;  ///< each frame's pts, then the last one's end
  int threads = 2;
  encode::FileRules rules{.overwrite = true};
  media::Framing framing;
  LogCapture log;
};

}  // namespace framepipe::test
