#include "encode/mux/sidecar.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

#include "core/log.h"
#include "encode/output_file.h"

namespace framepipe {
namespace {

namespace fs = std::filesystem;

struct CueTimes {
  std::int64_t start_ms;
  std::int64_t end_ms;
};

std::optional<CueTimes> parse_timing_line(std::string_view line) {
  std::array<int, 8> part{};
  if (std::sscanf(std::string(line).c_str(), "%4d:%2d:%2d%*[,.]%3d --> %4d:%2d:%2d%*[,.]%3d",
                  &part[0], &part[1], &part[2], &part[3], &part[4], &part[5], &part[6],
                  &part[7]) != 8) {
    return std::nullopt;
  }
  const auto milliseconds = [](const int* clock) {
    return ((clock[0] * std::int64_t{60} + clock[1]) * 60 + clock[2]) * 1000 + clock[3];
  };
  return CueTimes{milliseconds(&part[0]), milliseconds(&part[4])};
}

std::string subrip_time(std::int64_t ms) {
  return fmt::format("{:02}:{:02}:{:02},{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                     ms % 1000);
}

/// Each with its line ending.
std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

}  // namespace

std::optional<fs::path> sidecar_copy_path(const fs::path& output, const Recording& recording) {
  if (!recording.sidecar || is_stream(output)) return std::nullopt;
  fs::path path = fs::path(output).replace_extension(recording.sidecar->extension());
  std::error_code ignored;
  if (fs::equivalent(path, *recording.sidecar, ignored)) return std::nullopt;
  return path;
}

std::optional<std::string> cut_subrip(std::string_view text, TimeSpan span) {
  const std::int64_t start_ms = std::llround(span.start * 1000);
  const std::int64_t end_ms = std::llround(span.end * 1000);
  // Cameras round their cues' times, so a cue may reach this far into the next frame.
  constexpr std::int64_t kSlackMs = 2;

  const std::vector<std::string_view> lines = split_lines(text);
  std::optional<std::string> cut;
  int cues = 0;
  bool is_kept = false;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = lines[index];
    if (const std::optional<CueTimes> times = parse_timing_line(line)) {
      if (!cut) cut.emplace();
      is_kept = times->end_ms > start_ms + kSlackMs && times->start_ms < end_ms - kSlackMs;
      if (!is_kept) continue;
      *cut += fmt::format("{1}{0}{2} --> {3}{0}", line.ends_with("\r\n") ? "\r\n" : "\n", ++cues,
                          subrip_time(std::max(times->start_ms, start_ms) - start_ms),
                          subrip_time(std::min(times->end_ms, end_ms) - start_ms));
    } else if (is_kept) {
      const bool is_next_number = index + 1 < lines.size() && parse_timing_line(lines[index + 1]) &&
                                  line.front() >= '0' && line.front() <= '9';
      if (!is_next_number) *cut += line;
    }
  }
  return cut;
}

SidecarCopy::SidecarCopy(const fs::path& output, const Recording& recording, Losses& losses)
    : recording_(recording), path_(sidecar_copy_path(output, recording)) {
  if (!recording.sidecar) return;
  const std::string what = "the sidecar " + recording.sidecar->filename().string();
  if (is_stream(output)) {
    losses.add_metadata(what, "a pipe has no folder to put it in");
  } else if (!path_) {
    if (!recording.trim.is_whole()) losses.add_metadata(what, "a cut copy would replace it");
  } else if (std::ifstream file{*recording.sidecar, std::ios::binary}) {
    std::ostringstream content;
    content << file.rdbuf();
    text_ = content.str();
  } else {
    losses.add_metadata(what, "it cannot be read");
    path_.reset();
  }
}

void SidecarCopy::write(TimeSpan written, Ending ending) const {
  if (!path_) return;
  std::optional<std::string> cut;
  if (!recording_.trim.is_whole() || ending == Ending::kInterrupted) {
    cut = cut_subrip(text_, written);
    if (!cut) log::warn("{}: the sidecar has no timing lines, so it is not cut", path_->string());
  }
  static std::mutex one_at_a_time;  // NAME.mp4 and NAME.mov of one run share NAME.SRT
  const std::scoped_lock lock(one_at_a_time);
  OutputFile file(*path_);
  file.write(cut ? *cut : text_);
  file.commit(ending);
}

}  // namespace framepipe
