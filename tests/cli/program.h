#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace framepipe::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The `framepipe` beside this test program.
std::string program_path();

Command operator+(Command command, const Command& more);

/// Runs the program as a user would, in a folder of its own.
class Program : public testing::Test {
 protected:
  ProcessResult framepipe(const Command& arguments) const;

  /// Expects status 0.
  ProcessResult succeed(const Command& arguments) const;

  /// Runs a bash script, in which `framepipe` is the program.
  ProcessResult shell(const std::string& script) const;

  /// Writes a moving 96x64 picture at 30 fps. `options` are FFmpeg's, for the output.
  void make_clip(const std::string& name, int frames, const Command& options = {}) const;

  /// The video's frames as stored, end to end.
  std::string raw_frames(const std::string& name, const Command& options = {}) const;

  /// The values of ffprobe's `entries` for the chosen streams, a line for each.
  std::vector<std::string> probe(const std::string& name, const std::string& entries,
                                 const std::string& streams = "V:0") const;
  int frame_count(const std::string& name) const;

  /// Every file in and below the folder, sorted.
  std::vector<std::string> files(const std::string& below = "") const;

  TempFolder folder;
};

/// Takes the name of a back end.
class ProgramOnBackend : public Program, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() == std::string_view("cuda")) {
      FRAMEPIPE_NEED_GPU();
    }
  }

  ProcessResult run(const Command& arguments) const {
    return succeed(Command{"run", "--backend", GetParam()} + arguments);
  }
};

std::vector<std::string> lines_of(const std::string& text);

}  // namespace framepipe::test
