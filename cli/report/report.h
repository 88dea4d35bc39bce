#pragma once

#include <map>
#include <span>
#include <string>

#include "pipeline/files/record_file.h"
#include "pipeline/run.h"

namespace framepipe::cli {

/// The HTML page of `--report`: a table of every input, and charts and pictures of the first few.
class Report final : public pipeline::RunObserver {
 public:
  Report(pipeline::RecordFile& file, const pipeline::Run& run) : file_(file), run_(run) {}

  void on_batch(int position, const std::string& input,
                const pipeline::BatchRecord& record) override;

  void write(std::span<const pipeline::Summary> summaries);

 private:
  std::string input_section(const pipeline::Summary& summary,
                            const pipeline::BatchHistory& batches) const;
  std::string before_and_after(const pipeline::Summary& summary) const;

  pipeline::RecordFile& file_;
  const pipeline::Run& run_;
  std::map<int, pipeline::BatchHistory> batches_;  ///< by the input's position
};

}  // namespace framepipe::cli
