#include "encode/sinks/sidecar.h"

#include <string>
#include <system_error>
#include <utility>

#include "core/line_reader.h"
#include "core/log.h"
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
  file_.emplace(*path_, rules,
                OutputFile::Options{.partial = sidecar_work_path(losses_.output(), *path_)});
  if (is_trimmed_ || ending == Ending::kInterrupted) {
    write_cut(written);
  } else {
    write_whole();
  }
  file_->drain(ending);
}

CueCount SidecarCopy::cut(TimeSpan span, const LineConsumer& consume) const {
  LineReader lines(*original_);
  return text::lower_extension(*path_) == ".ass" ? cut_substation(lines, span, consume)
                                                 : cut_subrip(lines, span, consume);
}

void SidecarCopy::write_cut(TimeSpan span) {
  // Only a first reading shows whether it can be cut.
  const CueCount cues = cut({}, [](std::string_view /*line*/) {});
  if (cues.timed == 0) {
    log::warn("{}: the sidecar has no timing lines, so it is not cut", path_->string());
    return write_whole();
  }
  if (cues.unreadable > 0) {
    losses_.add_metadata(fmt::format("{} of {}", text::counted(cues.unreadable, "cue"),
                                     original_->path().filename().string()),
                         "the times cannot be read");
  }
  std::string block;
  cut(span, [&](std::string_view line) {
    block.append(line) += '\n';
    if (block.size() >= kSidecarBlockBytes) file_->write(std::exchange(block, {}));
  });
  file_->write(block);
}

void SidecarCopy::write_whole() {
  for (std::size_t offset = 0;; offset += kSidecarBlockBytes) {
    const std::string block = original_->read(offset, kSidecarBlockBytes);
    file_->write(block);
    if (block.size() < kSidecarBlockBytes) return;
  }
}

}  // namespace framepipe::encode
