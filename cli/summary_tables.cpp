#include "cli/summary_tables.h"

#include <fmt/core.h>

#include <set>

#include "cli/wording.h"
#include "core/text.h"

namespace framepipe::cli {
namespace {

std::string describe_busy(const Summary& summary) {
  const BusyTimes& busy = summary.busy;
  const auto share = [&](double ms) { return per_second(ms / 10, summary.seconds); };
  return fmt::format(
      "decode {:.0f}%, upload {:.0f}%, compute {:.0f}%, download {:.0f}%, encode {:.0f}%",
      share(busy.decode_ms), share(busy.upload_ms), share(busy.compute_ms), share(busy.download_ms),
      share(busy.encode_ms));
}

}  // namespace

TableRows summary_rows(const Summary& summary) {
  TableRows rows{{"input", summary.input}, {"status", std::string(status_name(summary.status))}};
  if (summary.error) rows.back().back() += ": " + *summary.error;
  if (!summary.has_times()) return rows;

  rows.push_back(
      {"frames", fmt::format("{} in {:.2f} s: {:.1f} fps, {:.2f} times real time", summary.frames,
                             summary.seconds, summary.fps(), summary.realtime())});
  rows.push_back({"back end", describe_backend(*summary.backend, summary.device, summary.sizes)});
  rows.push_back({"decoder", summary.decoder});
  std::set<std::string> dropped;  // each has had its warning, with the reason
  for (const OutputSummary& output : summary.outputs) {
    rows.push_back({"output", fmt::format("{}: {}, {}", output.path,
                                          text::counted(output.frames, "frame"), output.encoder)});
    if (output.frames_without_position.value_or(0) > 0) {
      rows.back().back() += fmt::format("; {} with no position", *output.frames_without_position);
    }
    for (const SkippedEncoder& skipped : output.skipped_encoders) {
      if (!skipped.is_routine) rows.push_back({"", skipped.describe()});
    }
    for (const DroppedStream& stream : output.dropped_streams) {
      dropped.insert(stream.index < 0 ? stream.kind
                                      : fmt::format("stream {} ({})", stream.index, stream.kind));
    }
  }
  if (!dropped.empty()) rows.push_back({"dropped", text::join(dropped)});
  rows.push_back({"memory", describe_memory(summary.peak_memory)});
  rows.push_back({"busy", describe_busy(summary)});
  rows.push_back({"bottleneck", describe_limit(summary)});
  return rows;
}

TableRows input_rows(std::span<const Summary> summaries) {
  TableRows rows{{"input", "status", "frames", "seconds", "fps", "result"}};
  for (const Summary& summary : summaries) {
    std::string result = summary.error.value_or("");
    if (!summary.error && !summary.outputs.empty()) {
      result = summary.outputs.front().path;
      if (summary.outputs.size() > 1)
        result += fmt::format(" and {} more", summary.outputs.size() - 1);
    }
    rows.push_back({summary.input, std::string(status_name(summary.status)),
                    std::to_string(summary.frames), fmt::format("{:.2f}", summary.seconds),
                    fmt::format("{:.1f}", summary.fps()), result});
  }
  return rows;
}

}  // namespace framepipe::cli
