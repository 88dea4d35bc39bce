#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace framepipe::test {

using Command = std::vector<std::string>;

struct ProcessResult {
  int status = 0;  ///< the exit status, or minus the signal that killed it
  std::string out;
  std::string err;
  long peak_resident_kib = 0;
};

struct ProcessOptions {
  std::filesystem::path directory = ".";
  std::filesystem::path standard_input = "/dev/null";
};

/// A running program, started with no shell. It is killed if nobody waits for it.
class Process {
 public:
  explicit Process(const Command& command, const ProcessOptions& options = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  bool has_ended() const;
  ProcessResult wait();

  /// What it has written to standard error so far.
  std::string err() const { return read_file(captured_ / "err"); }

 private:
  TempFolder captured_;
  pid_t id_ = 0;
};

inline ProcessResult run_process(const Command& command, const ProcessOptions& options = {}) {
  return Process(command, options).wait();
}

/// Runs `ffmpeg` or `ffprobe`, quiet but for errors, and returns its standard output. Throws if it
/// fails.
std::string ffmpeg(const Command& arguments);
std::string ffprobe(const Command& arguments);

}  // namespace framepipe::test
