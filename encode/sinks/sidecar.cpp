#include "encode/sinks/sidecar.h"

#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/file.h"
#include "core/log.h"
#include "core/text.h"
#include "encode/output_file.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

struct CueTimes {
  std::int64_t start_ms;
  std::int64_t end_ms;
};

std::optional<CueTimes> parse_timing_line(std::string_view line) {
  constexpr std::string_view kArrow = "-->";
  line = text::trimmed(line);
  const std::optional<double> start = take_time_of_day(line);
  line = text::trimmed(line);
  if (!start || !line.starts_with(kArrow)) return std::nullopt;
  line = text::trimmed(line.substr(kArrow.size()));
  const std::optional<double> end = take_time_of_day(line);
  if (!end) return std::nullopt;
  return CueTimes{std::llround(*start * 1000), std::llround(*end * 1000)};
}

std::string subrip_time(std::int64_t ms) {
  return fmt::format("{:02}:{:02}:{:02},{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                     ms % 1000);
}

bool is_cue_number(std::string_view line, std::string_view following) {
  return text::is_digits(text::trimmed(line)) && parse_timing_line(text::take_line(following));
}

}  // namespace

std::optional<fs::path> sidecar_copy_path(const fs::path& output,
                                          const media::Recording& recording) {
  if (!recording.sidecar || is_stream(output)) return std::nullopt;
  fs::path path = fs::path(output).replace_extension(recording.sidecar->extension());
  std::error_code ignored;
  if (fs::equivalent(path, *recording.sidecar, ignored)) return std::nullopt;
  return path;
}

fs::path sidecar_work_path(const fs::path& output, const fs::path& copy) {
  return partial_path(fs::path(output) += copy.extension());
}

std::optional<std::string> cut_subrip(std::string_view content, TimeSpan span) {
  const std::int64_t start_ms = std::llround(span.start * 1000);
  const std::int64_t end_ms = std::llround(span.end * 1000);
  // Cameras round their cues' times, so a cue may reach this far into the next frame.
  constexpr std::int64_t kSlackMs = 2;

  const std::string normalized = text::normalized(content);
  std::optional<std::string> cut;
  int cues = 0;
  bool is_kept = false;
  for (std::string_view rest = normalized; !rest.empty();) {
    const std::string_view line = text::take_line(rest);
    if (const std::optional<CueTimes> times = parse_timing_line(line)) {
      if (!cut) cut.emplace();
      is_kept = times->end_ms > start_ms + kSlackMs && times->start_ms < end_ms - kSlackMs;
      if (!is_kept) continue;
      *cut += fmt::format("{}\n{} --> {}\n", ++cues,
                          subrip_time(std::max(times->start_ms, start_ms) - start_ms),
                          subrip_time(std::min(times->end_ms, end_ms) - start_ms));
    } else if (is_kept && !is_cue_number(line, rest)) {
      cut->append(line) += '\n';
    }
  }
  return cut;
}

SidecarCopy::SidecarCopy(const fs::path& output, const media::Recording& recording, Losses& losses)
    : recording_(recording), output_(output), path_(sidecar_copy_path(output, recording)) {
  if (!recording.sidecar) return;
  const std::string what = "the sidecar " + recording.sidecar->filename().string();
  if (is_stream(output)) {
    losses.add_metadata(what, "a pipe has no folder to put it in");
  } else if (!path_) {
    if (!recording.trim.is_whole()) losses.add_metadata(what, "a cut copy would replace it");
  } else {
    try {
      constexpr std::size_t kLargestSidecar = std::size_t{1} << 30;
      text_ = read_file(*recording.sidecar, kLargestSidecar);
    } catch (const Error& error) {
      losses.add_metadata(what, error.what());
      path_.reset();
    }
  }
}

void SidecarCopy::drain(TimeSpan written, Ending ending) {
  if (!path_) return;
  std::optional<std::string> cut;
  if (!recording_.trim.is_whole() || ending == Ending::kInterrupted) {
    cut = cut_subrip(text_, written);
    if (!cut) log::warn("{}: the sidecar has no timing lines, so it is not cut", path_->string());
  }
  file_.emplace(*path_, OutputFile::Access::kInOrder, sidecar_work_path(output_, *path_));
  file_->write(cut ? *cut : text_);
  file_->drain(ending);
}

}  // namespace framepipe::encode
