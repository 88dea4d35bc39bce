#include "pipeline/files/sidecars.h"

#include <algorithm>
#include <string>
#include <system_error>

#include "core/calendar.h"
#include "core/file.h"
#include "core/log.h"
#include "core/text.h"
#include "decode/sidecar_names.h"
#include "encode/files/provenance.h"
#include "encode/output_file.h"
#include "encode/sinks/sidecar.h"
#include "framepipe/error.h"

namespace framepipe::pipeline {
namespace {

namespace fs = std::filesystem;

/// A line of a sidecar, less what a cut changes: a cue's number, its two times, and spaces.
struct Wording {
  std::string text;
  bool is_timed = false;
};

Wording wording_of(std::string_view line) {
  constexpr int kTimesOfACue = 2;
  const std::string plain = text::with_plain_signs(line);
  std::string_view rest = text::trimmed(plain);
  if (text::is_digits(rest)) return {"0"};
  std::string text;
  int times = 0;
  while (!rest.empty() && times < kTimesOfACue) {
    if (std::string_view after = rest; take_time_of_day(after)) {
      rest = after;
      ++times;
      continue;
    }
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const std::size_t length = std::max<std::size_t>(digits, 1);
    if (rest.front() != ' ' && rest.front() != '\t') text += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  // One time alone is the camera's clock.
  if (times < kTimesOfACue) return {std::string(text::trimmed(plain))};
  // SubRip may have a cue's place on the screen after its times, which a cut need not keep.
  return {text == "-->" ? text : text.append(rest), true};
}

bool is_same_file(const fs::path& left, const fs::path& right) {
  std::error_code ignored;
  return fs::equivalent(left, right, ignored);
}

std::string upper_case(std::string_view ascii) {
  std::string upper(ascii);
  for (char& letter : upper) letter -= letter >= 'a' && letter <= 'z' ? 'a' - 'A' : 0;
  return upper;
}

}  // namespace

bool is_cut_from(LineReader& copy, LineReader& original) {
  bool has_cues = false;
  while (const std::optional<std::string_view> line = copy.next()) {
    const Wording wanted = wording_of(*line);
    if (wanted.text.empty()) continue;
    has_cues |= wanted.is_timed;
    std::optional<std::string_view> candidate;
    do {
      candidate = original.next();
    } while (candidate && wording_of(*candidate).text != wanted.text);
    if (!candidate) return false;
  }
  return has_cues;
}

SidecarRules::SidecarRules(const media::Recording& recording, std::span<const Target> targets)
    : originals_(recording.sidecars), trim_(recording.trim) {
  for (const Target& target : targets) outputs_.push_back(target.path);
}

bool SidecarRules::is_expendable(const fs::path& path) const {
  if (!has_sidecar_extension(path)) return false;
  const std::optional<encode::Stamp> stamp = encode::Stamp::of(path);
  if (encode::is_partial_path(path)) return !stamp && is_copy(path);
  if (other_video_of(path)) return false;
  // What reads as a cut copy may be one whose times the user has corrected.
  if (stamp && stamp->is_unchanged() && stamp->is_for(path)) return is_copy(path);
  return std::any_of(originals_.begin(), originals_.end(),
                     [&](const fs::path& original) { return have_same_bytes(path, original); });
}

void SidecarRules::check_copies(const Target& video) const {
  for (const fs::path& original : originals_) {
    const std::optional<fs::path> copy = encode::sidecar_copy_path(video.path, original);
    if (!copy || encode::is_stream(*copy)) continue;
    const bool is_whole = have_same_bytes(*copy, original);
    if (is_whole && trim_.is_whole()) continue;
    if (video.rules.may_replace(*copy)) {
      if (const std::optional<fs::path> other = other_video_of(*copy))
        log::warn("{} will pass for the sidecar of {} too", copy->string(), other->string());
      continue;
    }
    // Another video's cut copy may prove to be the same as this one's.
    const bool may_be_same = is_whole ? trim_.start_seconds == 0 : !trim_.is_whole();
    if (may_be_same && is_copy(*copy)) continue;
    throw UsageError(
        fmt::format("a copy of the sidecar would replace {}; use --overwrite", copy->string()));
  }
}

void SidecarRules::clear_beside(const Target& video, const fs::path& location) const {
  const bool is_finished = location == video.path;
  for (const fs::path& path : decode::sidecar_names(location)) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) continue;
    // On a card, another spelling of the new copy's name leads to that copy.
    const auto is_current = [&](const fs::path& original) {
      const fs::path copy = fs::path(location).replace_extension(original.extension());
      return is_same_file(path, original) || path == copy || have_same_bytes(path, copy);
    };
    if (!video.drops_sidecars && std::any_of(originals_.begin(), originals_.end(), is_current))
      continue;
    if ((video.rules.overwrite || !is_finished) && remove_copy(video, path)) continue;
    log::warn("{} was not made with {}, but will pass for its sidecar; left in place",
              path.string(), location.string());
  }
  if (is_finished) remove_orphans(video, encode::partial_path(video.path));
}

void SidecarRules::remove_orphans(const Target& video, const fs::path& location) const {
  if (encode::is_taken(location)) return;
  for (const fs::path& path : decode::sidecar_names(location)) remove_copy(video, path);
}

bool SidecarRules::is_copy(const fs::path& path) const {
  const auto is_made_from = [&](const fs::path& original) {
    if (have_same_bytes(path, original)) return true;
    const InputFile copy_file(path);
    const InputFile original_file(original);
    LineReader copy_lines(copy_file);
    LineReader original_lines(original_file);
    return is_cut_from(copy_lines, original_lines);
  };
  try {
    return encode::is_plain_file(path) &&
           std::any_of(originals_.begin(), originals_.end(), is_made_from);
  } catch (const Error&) {
    return false;
  }
}

bool SidecarRules::remove_copy(const Target& video, const fs::path& path) const {
  if (!encode::is_plain_file(path)) return false;
  const fs::path name = fs::path(video.path).replace_extension(path.extension());
  const std::optional<encode::Stamp> stamp = encode::Stamp::of(path);
  const bool is_ours = stamp ? stamp->is_unchanged() && stamp->is_for(name)
                             : encode::is_partial_path(path) && is_copy(path);
  return is_ours && !other_video_of(path) && video.rules.remove(path);
}

std::optional<fs::path> SidecarRules::other_video_of(const fs::path& sidecar) const {
  for (const std::string_view lower : video_extensions()) {
    for (const std::string& extension : {std::string(lower), upper_case(lower)}) {
      fs::path video = fs::path(sidecar).replace_extension(extension);
      const auto is_output = [&](const fs::path& output) {
        return is_same_file(video, output) || is_same_file(video, encode::partial_path(output));
      };
      if (encode::is_taken(video) && std::none_of(outputs_.begin(), outputs_.end(), is_output))
        return video;
    }
  }
  return std::nullopt;
}

}  // namespace framepipe::pipeline
