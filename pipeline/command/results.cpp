#include "pipeline/command/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "core/text.h"

namespace framepipe::pipeline {
namespace {

std::string describe_busy(const Summary& summary) {
  const BusyTimes& busy = summary.busy;
  const auto share = [&](double ms) { return per_second(ms / 10, summary.seconds); };
  return fmt::format(
      "decode {:.0f}%, upload {:.0f}%, compute {:.0f}%, download {:.0f}%, encode {:.0f}%",
      share(busy.decode_ms), share(busy.upload_ms), share(busy.compute_ms), share(busy.download_ms),
      share(busy.encode_ms));
}

/// In powers of 1000, as file managers and upload limits count: `12.3 MB`.
std::string with_prefix(std::int64_t count, std::string_view unit) {
  auto value = static_cast<double>(count);
  std::string_view prefix;
  for (const char* larger : {"k", "M", "G", "T"}) {
    if (value < 999.5) break;
    value /= 1000;
    prefix = larger;
  }
  return fmt::format("{:.3g} {}{}", value, prefix, unit);
}

std::string describe_size(const OutputSummary& output) {
  const std::string size = with_prefix(output.bytes, "B");
  return output.bit_rate ? size + " at " + with_prefix(*output.bit_rate, "bit/s") : size;
}

OutputSummary all_together(std::span<const OutputSummary> outputs) {
  if (outputs.size() == 1) return outputs.front();
  OutputSummary total;
  for (const OutputSummary& output : outputs) total.bytes += output.bytes;
  return total;
}

}  // namespace

std::string describe_backend(Backend backend, std::string_view device, BatchSizes sizes) {
  return fmt::format("{} ({}), {}", backend_name(backend), device, describe_sizes(sizes));
}

std::string describe_limit(const Summary& summary) {
  if (summary.is_live && summary.frames_dropped == 0) return "none; the run kept up with the feed";
  // The run's whole time would not show this, since it includes connecting and closing.
  const auto is_paced = [](const OutputSummary& output) {
    return output.transmission && output.transmission->has_kept_pace;
  };
  if (std::any_of(summary.outputs.begin(), summary.outputs.end(), is_paced))
    return "none; a file is sent at the speed that it plays";
  return fmt::format("{}; to go faster: {}", summary.busy.bottleneck(), summary.advice());
}

std::string describe_totals(std::span<const Summary> summaries, double seconds) {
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
  return fmt::format("{}: {}; {} in {:.2f} s, {:.1f} fps",
                     text::counted(std::ssize(summaries), "input"), text::join(counts),
                     text::counted(frames, "frame"), seconds,
                     per_second(static_cast<double>(frames), seconds));
}

TableRows summary_rows(const Summary& summary) {
  TableRows rows{{"input", summary.input}, {"status", std::string(status_name(summary.status))}};
  if (summary.error) rows.back().back() += ": " + *summary.error;
  if (!summary.has_times()) return rows;

  rows.push_back(
      {"frames", fmt::format("{} in {:.2f} s: {:.1f} fps, {:.2f} times real time", summary.frames,
                             summary.seconds, summary.fps(), summary.realtime())});
  if (summary.is_live) {
    rows.push_back({"latency", fmt::format("median {:.0f} ms, worst {:.0f} ms; {} dropped",
                                           summary.median_latency_ms, summary.worst_latency_ms,
                                           text::counted(summary.frames_dropped, "frame"))});
  }
  rows.push_back({"back end", describe_backend(*summary.backend, summary.device, summary.sizes)});
  rows.push_back({"decoder", summary.decoder});
  std::set<std::string> dropped;  // the stats have the reasons
  for (const OutputSummary& output : summary.outputs) {
    rows.push_back(
        {"output", fmt::format("{}: {}, {}, {}", output.path, text::counted(output.frames, "frame"),
                               output.encoder, describe_size(output))});
    if (const auto& sent = output.transmission) {
      rows.back().back() += fmt::format("; {} dropped, {}", sent->frames_dropped,
                                        text::counted(sent->connections, "connection"));
    }
    if (output.frames_without_position.value_or(0) > 0) {
      rows.back().back() += fmt::format("; {} with no position", *output.frames_without_position);
    }
    for (const encode::SkippedEncoder& skipped : output.skipped_encoders) {
      if (!skipped.is_routine) rows.push_back({"", skipped.describe()});
    }
    for (const encode::DroppedStream& stream : output.dropped_streams) {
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

TableRows input_rows(std::span<const Summary> summaries, bool with_backend) {
  TableRows rows{{"input", "status", "frames", "seconds", "fps"}};
  if (with_backend) rows.back().emplace_back("back end");
  rows.back().emplace_back("result");
  for (const Summary& summary : summaries) {
    std::string result = summary.error.value_or("");
    if (!summary.error && !summary.outputs.empty()) {
      result = summary.outputs.front().path;
      if (summary.outputs.size() > 1)
        result += fmt::format(" and {} more", summary.outputs.size() - 1);
      result += ": " + describe_size(all_together(summary.outputs));
    }
    rows.push_back({summary.input, std::string(status_name(summary.status)),
                    std::to_string(summary.frames), fmt::format("{:.2f}", summary.seconds),
                    fmt::format("{:.1f}", summary.fps())});
    if (with_backend)
      rows.back().emplace_back(summary.backend ? backend_name(*summary.backend) : "");
    rows.back().push_back(result);
  }
  return rows;
}

int exit_status(std::span<const Summary> summaries, int signal, bool stats_failed) {
  const auto any_is = [&](RunStatus status) {
    return std::any_of(summaries.begin(), summaries.end(),
                       [&](const Summary& summary) { return summary.status == status; });
  };
  if (stats_failed) return kExitFailed;
  if (any_is(RunStatus::kInterrupted))
    return signal != 0 ? signal_exit_status(signal) : kExitFailed;
  if (summaries.size() == 1 && summaries.front().is_usage_error()) return kExitUsage;
  if (any_is(RunStatus::kFailed)) return kExitFailed;
  return any_is(RunStatus::kDamaged) ? kExitDamaged : kExitDone;
}

}  // namespace framepipe::pipeline
