#include "encode/sinks/unfinished_feeds.h"

#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <system_error>

#include "core/file.h"
#include "core/line_reader.h"
#include "encode/files/provenance.h"
#include "encode/files/rules.h"
#include "encode/output_file.h"
#include "encode/sinks/image_table.h"
#include "framepipe/error.h"

namespace framepipe::encode {

namespace fs = std::filesystem;

UnfinishedFeeds::UnfinishedFeeds(const fs::path& file, bool takes_no_chance) {
  const fs::path folder = file.parent_path();
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (!entry->path().native().ends_with(".partial.csv")) continue;
    const fs::path table = folder / entry->path().filename();
    if (is_plain_file(table) &&
        (is_live_recording(table) ||
         (takes_no_chance && !Stamp::was_begun(table) && has_own_bytes(table)))) {
      tables_.push_back(table);
    }
  }
}

std::optional<fs::path> UnfinishedFeeds::find(const ImageNamer& image_path) const {
  for (const fs::path& table : tables_) {
    if (!is_plain_file(table)) continue;  // its run may have finished since
    const InputFile file(table);
    LineReader lines(file);
    while (const std::optional<ImageRow> row = read_image_row(lines)) {
      const fs::path listed = table.parent_path() / row->file;
      const fs::path image = image_path(row->frame);
      // An image that was to replace another still has its partial name.
      std::error_code ignored;
      if (fs::equivalent(listed, image, ignored) ||
          fs::equivalent(partial_path(listed), partial_path(image), ignored)) {
        return table;
      }
    }
  }
  return std::nullopt;
}

void UnfinishedFeeds::refuse(const ImageNamer& image_path) const {
  const std::optional<fs::path> table = find(image_path);
  if (!table) return;
  throw UsageError(fmt::format(
      "{} lists a live feed's unfinished images, whose names this run would take, and not even "
      "--overwrite replaces them; choose another name or folder, or move that file and its images "
      "away",
      table->string()));
}

}  // namespace framepipe::encode
