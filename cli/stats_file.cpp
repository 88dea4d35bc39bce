#include "cli/stats_file.h"

#include "core/log.h"
#include "framepipe/error.h"
#include "pipeline/stats.h"

namespace framepipe::cli {

void StatsFile::on_batch(int /*position*/, const std::string& input, const BatchRecord& record) {
  write_line(batch_json(input, record));
}

void StatsFile::on_summary(int /*position*/, const Summary& summary) {
  write_line(summary_json(summary));
}

void StatsFile::write_line(const std::string& line) {
  try {
    if (!has_failed_) file_.write(line + "\n");
  } catch (const Error& error) {
    has_failed_ = true;
    log::error("{}", error.what());
  }
}

}  // namespace framepipe::cli
