#include "encode/sinks/sidecar.h"

#include <fmt/core.h>

#include <string>
#include <system_error>
#include <utility>

#include "core/line_reader.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSidecarBlockBytes = std::size_t{1} << 16;

}  // namespace

std::optional<fs::path> sidecar_copy_path(const fs::path& output, const fs::path& sidecar) {
  if (is_stream(output)) return std::nullopt;
  fs::path path = fs::path(output).replace_extension(sidecar.extension());
  std::error_code ignored;
  if (fs::equivalent(path, sidecar, ignored)) return std::nullopt;
  return path;
}

fs::path sidecar_work_path(const fs::path& output, const fs::path& copy) {
  return partial_path(fs::path(output) += copy.extension());
}

SidecarCopy::SidecarCopy(const fs::path& sidecar, const Trim& trim, Losses& losses)
    : losses_(losses),
      is_trimmed_(!trim.is_whole()),
      path_(sidecar_copy_path(losses.output(), sidecar)) {
  const std::string what = "the sidecar " + sidecar.filename().string();
  if (is_stream(losses.output())) {
    losses.add_metadata(what, "a pipe has no folder to put it in");
  } else if (!path_) {
    if (is_trimmed_) losses.add_metadata(what, "a cut copy would replace it");
  } else {
    try {
      original_.emplace(sidecar);
    } catch (const Error& error) {
      losses.add_metadata(what, error.what());
    }
  }
}

void SidecarCopy::drain(TimeSpan written, Ending ending, const FileRules& rules) {
  if (!original_) return;
  const OutputFile::Options options{.partial = sidecar_work_path(losses_.output(), *path_)};
  const bool is_cut = (is_trimmed_ || ending == Ending::kInterrupted) &&
                      write_cut(file_.emplace(*path_, rules, options), written);
  if (!is_cut) write_whole(file_.emplace(*path_, rules, options));
  file_->drain(ending);
}

bool SidecarCopy::write_cut(OutputFile& file, TimeSpan span) {
  std::string block;
  const auto write = [&](std::string_view line) {
    block.append(line) += '\n';
    if (block.size() >= kSidecarBlockBytes) file.write(std::exchange(block, {}));
  };
  LineReader lines(*original_);
  const CueCount cues = text::lower_extension(*path_) == ".ass" ? cut_substation(lines, span, write)
                                                                : cut_subrip(lines, span, write);
  file.write(block);
  if (cues.timed == 0) {
    losses_.say("the sidecar has no timing lines, so it is not cut");
    return false;
  }
  if (cues.unreadable > 0) {
    losses_.add_metadata(fmt::format("{} of {}", text::counted(cues.unreadable, "cue"),
                                     original_->path().filename().string()),
                         "the times cannot be read");
  }
  return true;
}

void SidecarCopy::write_whole(OutputFile& file) const {
  for (std::size_t offset = 0;; offset += kSidecarBlockBytes) {
    const std::string block = original_->read(offset, kSidecarBlockBytes);
    file.write(block);
    if (block.size() < kSidecarBlockBytes) return;
  }
}

}  // namespace framepipe::encode
