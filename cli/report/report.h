#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/text_file.h"
#include "pipeline/run.h"

namespace framepipe::cli {

/// The HTML page of `--report`: a table of every input, and charts and pictures of the first few.
class Report final : public pipeline::RunObserver {
 public:
  /// Creates the file now, so that a wrong path is known before the work.
  Report(const std::filesystem::path& path, const pipeline::Run& run) : file_(path), run_(run) {}

  void on_batch(int position, const std::string& input,
                const pipeline::BatchRecord& record) override;

  void write(std::span<const pipeline::Summary> summaries);

 private:
  std::string input_section(const pipeline::Summary& summary,
                            std::span<const pipeline::BatchRecord> batches) const;
  std::string before_and_after(const pipeline::Summary& summary) const;

  TextFile file_;
  const pipeline::Run& run_;
  std::map<int, std::vector<pipeline::BatchRecord>> batches_;  ///< by the input's position
};

}  // namespace framepipe::cli
