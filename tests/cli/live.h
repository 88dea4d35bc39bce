#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/cli/program.h"
#include "tests/support/network.h"

namespace framepipe::test {

/// A transport stream, cut before each frame.
std::vector<std::string> frames_of_stream(std::string_view stream);

/// Runs the program on a feed that the test sends. No test depends on how fast anything is: each
/// waits for what it expects, and frames are dropped only where it asks for that.
class LiveProgram : public Program {
 protected:
  /// FFmpeg knows that a transport stream's frame is whole only once this many more have begun.
  static constexpr int kFramesInDemuxer = 2;

  void SetUp() override;

  /// Writes `name`, which is H.264 with no B-frames, and returns its frames.
  std::vector<std::string> make_feed(const std::string& name, int frames,
                                     const Command& options = {}) const;

  /// Starts `framepipe run`, with its records in stats.jsonl.
  void start(const Command& arguments);

  /// Starts it on a feed that comes over TCP from `server`, or over UDP, and readies `sender`.
  void start_on_tcp(const Command& arguments);
  void start_on_udp(const Command& arguments);

  /// Sends those from `first` up to `end`. Past the last frame, it starts again.
  void send(const std::vector<std::string>& frames, std::size_t first, std::size_t end) const;
  void send(const std::vector<std::string>& frames) const { send(frames, 0, frames.size()); }

  /// The frames that the batch records count so far.
  int frames_done() const;
  void wait_for_frames(int count) const;
  bool has_logged(std::string_view text) const;

  /// Waits for the program to end, after sending it `signal` unless that is 0.
  ProcessResult finish(int signal = 0);

  std::vector<nlohmann::json> records() const;
  nlohmann::json summary() const { return records().back(); }

  Socket server = Socket::tcp();
  std::optional<Socket> sender;
  std::optional<Process> process;
};

}  // namespace framepipe::test
