#include "tests/cli/program.h"

#include <algorithm>
#include <sstream>

namespace framepipe::test {

std::string program_path() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("framepipe");
}

Command operator+(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

ProcessResult Program::framepipe(const Command& arguments) const {
  return run_process(Command{program_path()} + arguments, {folder.path()});
}

ProcessResult Program::succeed(const Command& arguments) const {
  ProcessResult result = framepipe(arguments);
  EXPECT_EQ(result.status, 0) << testing::PrintToString(arguments) << "\n" << result.err;
  return result;
}

ProcessResult Program::shell(const std::string& script) const {
  return run_process(
      {"bash", "-o", "pipefail", "-ec", "PATH=${0%/*}:$PATH\n" + script, program_path()},
      {folder.path()});
}

void Program::make_clip(const std::string& name, int frames, const Command& options) const {
  std::filesystem::create_directories((folder / name).parent_path());
  ffmpeg(Command{"-f", "lavfi", "-i", "testsrc2=size=96x64:rate=30"} + options +
         Command{"-frames:v", std::to_string(frames), folder / name});
}

std::string Program::raw_frames(const std::string& name, const Command& options) const {
  return ffmpeg(
      Command{"-noautorotate", "-i", folder / name, "-map", "0:V:0", "-fps_mode", "passthrough"} +
      options + Command{"-f", "rawvideo", "-"});
}

std::vector<std::string> Program::probe(const std::string& name, const std::string& entries,
                                        const std::string& streams) const {
  return lines_of(ffprobe({"-select_streams", streams, "-show_entries", entries, "-of",
                           "default=noprint_wrappers=1:nokey=1", folder / name}));
}

int Program::frame_count(const std::string& name) const {
  return static_cast<int>(probe(name, "frame=pict_type").size());
}

std::vector<std::string> Program::files(const std::string& below) const {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / below, missing)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder / below));
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace framepipe::test
