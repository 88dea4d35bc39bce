#pragma once

#include <filesystem>
#include <string>

#include "cli/text_file.h"
#include "pipeline/summary.h"

namespace framepipe::cli {

/// The file of `--stats`. A record that cannot be written is no reason to lose the footage, so the
/// run goes on.
class StatsFile final : public RunObserver {
 public:
  explicit StatsFile(const std::filesystem::path& path) : file_(path) {}

  bool has_failed() const { return has_failed_; }

  void on_batch(int position, const std::string& input, const BatchRecord& record) override;
  void on_summary(int position, const Summary& summary) override;

 private:
  void write_line(const std::string& line);

  TextFile file_;
  bool has_failed_ = false;
};

}  // namespace framepipe::cli
