#pragma once

// The CSV that lists a video's images.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/batch.h"
#include "core/line_reader.h"
#include "media/recording.h"

namespace framepipe::encode {

inline constexpr std::string_view kImageTableHeader =
    "file,frame,time_s,sharpness,latitude,longitude,altitude_m\n";

struct ImageRow {
  std::string file;  ///< relative to the table's folder
  std::int64_t frame = 0;
  std::string measures;  ///< the other fields, as they are written

  /// With its line end.
  std::string line() const;
};

std::string image_measures(const FrameInfo& frame, const std::optional<media::Position>& position);

/// The next row that starts with a name and a frame's number; empty after the last. A spreadsheet
/// may have saved the table with other quotes, or with semicolons or tabs.
std::optional<ImageRow> read_image_row(LineReader& lines);

}  // namespace framepipe::encode
