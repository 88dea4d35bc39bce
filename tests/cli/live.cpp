#include "tests/cli/live.h"

#include <csignal>
#include <filesystem>
#include <stdexcept>

namespace framepipe::test {

std::vector<std::string> frames_of_stream(std::string_view stream) {
  constexpr std::size_t kPacketBytes = 188;
  constexpr std::string_view kStartOfFrame{"\x47\x41\x00", 3};  // a unit starts, on PID 0x100
  std::vector<std::string> frames;
  std::string tables;
  for (; stream.size() >= kPacketBytes; stream.remove_prefix(kPacketBytes)) {
    if (stream.starts_with(kStartOfFrame)) frames.push_back(frames.empty() ? tables : "");
    (frames.empty() ? tables : frames.back()).append(stream.substr(0, kPacketBytes));
  }
  return frames;
}

void LiveProgram::SetUp() {
  if (!has_protocol("udp")) GTEST_SKIP() << "FFmpeg was built without its network";
}

std::vector<std::string> LiveProgram::make_feed(const std::string& name, int frames,
                                                const Command& options) const {
  make_clip(name, frames, options + Command{"-c:v", "libx264", "-tune", "zerolatency", "-g", "10"});
  return frames_of_stream(read_file(folder / name));
}

void LiveProgram::start(const Command& arguments) {
  std::filesystem::remove(folder / "stats.jsonl");
  process.emplace(
      Command{program_path(), "run", "--stats=stats.jsonl", "--max-backlog=600"} + arguments,
      ProcessOptions{folder.path()});
}

void LiveProgram::start_on_tcp(const Command& arguments) {
  server.listen();
  start(arguments + Command{"tcp://" + server.host()});
  sender = server.accept();
}

void LiveProgram::start_on_udp(const Command& arguments) {
  sender = Socket::udp();
  const int port = free_udp_port();
  start(arguments + Command{"udp://127.0.0.1:" + std::to_string(port) + "?localaddr=127.0.0.1"});
  wait_for_port(port);
  sender->connect(port);
}

void LiveProgram::send(const std::vector<std::string>& frames, std::size_t first,
                       std::size_t end) const {
  for (std::size_t frame = first; frame < end; ++frame) sender->send(frames[frame % frames.size()]);
}

std::vector<nlohmann::json> LiveProgram::records() const {
  if (!std::filesystem::exists(folder / "stats.jsonl")) return {};
  const std::string text = read_file(folder / "stats.jsonl");
  std::vector<nlohmann::json> records;
  for (const std::string& line : lines_of(text.substr(0, text.rfind('\n') + 1)))
    records.push_back(nlohmann::json::parse(line));
  return records;
}

int LiveProgram::frames_done() const {
  if (!std::filesystem::exists(folder / "stats.jsonl")) return 0;
  // Parsing every record at each poll would be slow under a sanitizer.
  constexpr std::string_view kKey = "\"frames\":";
  int frames = 0;
  for (const std::string& line : lines_of(read_file(folder / "stats.jsonl"))) {
    if (line.starts_with(R"({"type":"batch")") && line.ends_with('}') &&
        line.find(kKey) != line.npos)
      frames += std::stoi(line.substr(line.find(kKey) + kKey.size()));
  }
  return frames;
}

void LiveProgram::wait_for_frames(int count) const {
  try {
    wait_until(std::to_string(count) + " frames", [&] {
      const bool has_ended = process->has_ended();
      if (frames_done() >= count) return true;
      if (has_ended) throw std::runtime_error("the program has ended");
      return false;
    });
  } catch (...) {
    ADD_FAILURE() << frames_done() << " have come, and the log is:\n" << process->err();
    throw;
  }
}

bool LiveProgram::has_logged(std::string_view text) const {
  return process->err().find(text) != std::string::npos;
}

ProcessResult LiveProgram::finish(int signal) {
  if (signal != 0) kill(process->id(), signal);
  return process->wait();
}

}  // namespace framepipe::test
