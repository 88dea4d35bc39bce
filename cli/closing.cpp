#include "cli/closing.h"

#include <algorithm>
#include <map>

#include "cli/summary_tables.h"
#include "cli/wording.h"
#include "core/log.h"
#include "core/text.h"

namespace framepipe::cli {
namespace {

void log_totals(std::span<const Summary> summaries, double seconds) {
  std::map<RunStatus, int> statuses;
  std::int64_t frames = 0;
  for (const Summary& summary : summaries) {
    ++statuses[summary.status];
    frames += summary.frames;
  }
  std::vector<std::string> counts;
  counts.reserve(statuses.size());
  for (const auto& [status, count] : statuses) {
    counts.push_back(fmt::format("{} {}", count, status_name(status)));
  }
  log::info("{}: {}; {} in {:.2f} s, {:.1f} fps", text::counted(std::ssize(summaries), "input"),
            text::join(counts), text::counted(frames, "frame"), seconds,
            per_second(static_cast<double>(frames), seconds));

  const Summary& longest =
      *std::max_element(summaries.begin(), summaries.end(),
                        [](const Summary& a, const Summary& b) { return a.seconds < b.seconds; });
  if (longest.has_times()) log::info("bottleneck: {}", describe_limit(longest));
}

}  // namespace

void log_closing(std::span<const Summary> summaries, double seconds) {
  if (summaries.size() > 1) {
    log::info("{}", format_table(input_rows(summaries)));
    log_totals(summaries, seconds);
  } else if (summaries.front().status != RunStatus::kFailed) {  // whose error says it all
    log::info("{}", format_table(summary_rows(summaries.front())));
  }
}

}  // namespace framepipe::cli
