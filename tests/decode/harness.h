#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decode/input.h"
#include "decode/source.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace framepipe::test {

/// All that a frame is, in a form that compares and prints.
struct SeenFrame {
  std::int64_t index = 0;
  std::int64_t pts = 0;
  std::int64_t duration = 0;
  double seconds = 0;
  std::size_t hash = 0;

  bool operator==(const SeenFrame&) const = default;
};

std::ostream& operator<<(std::ostream& out, const SeenFrame& frame);

struct SeenPacket {
  int track = 0;
  double start = 0;
  double end = 0;
};

/// What came of reading an input to its end.
struct Reading {
  media::Recording recording;
  decode::DecoderPlan plan;
  std::vector<SeenFrame> frames;
  std::vector<SeenPacket> packets;
  std::optional<std::string> damage;
  std::string log;

  std::vector<std::size_t> hashes() const;
};

/// Drains `source`, which decodes on `device`.
Reading read_source(decode::FrameSource& source, Device& device);

Reading read_input(const decode::InputOptions& input, Device& device,
                   const decode::DecodeOptions& options);

/// With software on the CPU.
Reading read_input(const std::filesystem::path& path, const Trim& trim = {});

/// Through a named pipe that is made beside `path`.
Reading read_piped(const std::filesystem::path& path, const Trim& trim = {});

inline constexpr decode::QueueLimits kSomeRoom{.packets = 30, .packet_bytes = 1 << 24, .frames = 7};

/// `sessions` software decoders, which share the work as NVDEC's do.
decode::Strategy shared_by(int sessions, const decode::OpenedInput& input, Device& device,
                           decode::QueueLimits limits);

Reading read_with_sessions(const std::filesystem::path& path, int sessions,
                           decode::QueueLimits limits, const Trim& trim = {});

/// Expects a run that starts at each of the frames `firsts` to give what `whole` has there.
void expect_parts_agree(const std::filesystem::path& path, const Reading& whole,
                        const std::vector<std::size_t>& firsts);

/// The samples of one frame, plane after plane.
std::vector<int> samples_in(const std::filesystem::path& path, int position = 0);

/// Whether the GPU's JPEG decoder, run on `device`, takes the file. If so, expects libjpeg to find
/// no damage in it, and to give the same samples.
bool kernels_take(std::string_view jpeg, Device& device);

/// The message of the Error that reading `path` throws.
std::string error_of_reading(const std::filesystem::path& path, const Trim& trim = {});

/// The frames' hashes as the `ffmpeg` program decodes them to `format`.
std::vector<std::size_t> hashes_by_ffmpeg(const std::filesystem::path& path,
                                          const FrameFormat& format);

/// `text`, split at its spaces.
Command words(const std::string& text);

/// A test with a folder to make clips in.
class ClipTest : public testing::Test {
 protected:
  /// A moving pattern at 30 frames a second, written with `options`, which may add inputs.
  std::filesystem::path make_clip(const std::string& name, int frames, const std::string& options,
                                  const std::string& size = "96x64") const;

  TempFolder folder;
};

/// A way of coding a clip that has tripped decoders up.
struct ClipKind {
  std::string name;  ///< of its file
  std::string options;
};

const std::vector<ClipKind>& tricky_clips();

/// For INSTANTIATE_TEST_SUITE_P.
std::string name_of_clip(const testing::TestParamInfo<ClipKind>& info);

}  // namespace framepipe::test
