#pragma once

#include <filesystem>
#include <optional>

#include "core/batch.h"
#include "encode/output_file.h"

namespace framepipe {

/// The CSV that lists a video's images, and whose presence says that the set is complete.
class FrameTable {
 public:
  explicit FrameTable(const std::filesystem::path& path);

  void add(const std::filesystem::path& image, const FrameInfo& frame,
           const std::optional<Position>& position);
  void drain(Ending ending) { file_.drain(ending); }
  void commit() { file_.commit(); }

 private:
  std::filesystem::path folder_;
  OutputFile file_;
};

}  // namespace framepipe
