#include "pipeline/stats.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace framepipe::pipeline {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kStatsVersion = 1;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }

/// A file's name need not be UTF-8, and JSON must be.
std::string one_line(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string batch_json(const std::string& input, const BatchRecord& record) {
  Json stages = Json::array();
  for (const StageTime& stage : record.busy.stages) {
    stages.push_back({{"name", stage.name}, {"ms", rounded(stage.ms)}});
  }
  return one_line({{"type", "batch"},
                   {"input", input},
                   {"batch", record.batch},
                   {"first_frame", record.first_frame},
                   {"frames", record.frames},
                   {"start_s", rounded(record.whole.start)},
                   {"end_s", rounded(record.whole.end)},
                   {"decode_ms", rounded(record.busy.decode_ms)},
                   {"upload_ms", rounded(record.busy.upload_ms)},
                   {"compute_ms", rounded(record.busy.compute_ms)},
                   {"download_ms", rounded(record.busy.download_ms)},
                   {"encode_ms", rounded(record.busy.encode_ms)},
                   {"stages", stages},
                   {"fps", rounded(record.fps)},
                   {"compute_fps", rounded(record.compute_fps)},
                   {"megapixels_per_s", rounded(record.megapixels_per_s)},
                   {"latency_ms", rounded(record.latency_ms)}});
}

std::string summary_json(const Summary& summary) {
  Json outputs = Json::array();
  Json dropped = Json::array();
  for (const OutputSummary& output : summary.outputs) {
    outputs.push_back({{"path", output.path},
                       {"encoder", output.encoder},
                       {"frames", output.frames},
                       {"bytes", output.bytes}});
    if (output.bit_rate) outputs.back()["bit_rate"] = *output.bit_rate;
    if (output.transmission) {
      outputs.back()["frames_dropped"] = output.transmission->frames_dropped;
      outputs.back()["connections"] = output.transmission->connections;
    }
    if (output.frames_without_position) {
      outputs.back()["frames_without_position"] = *output.frames_without_position;
    }
    for (const encode::SkippedEncoder& skipped : output.skipped_encoders) {
      if (skipped.is_routine) continue;
      outputs.back()["skipped_encoders"].push_back(
          {{"name", skipped.name}, {"reason", skipped.reason}});
    }
    for (const encode::DroppedStream& stream : output.dropped_streams) {
      dropped.push_back({{"output", output.path},
                         {"index", stream.index},
                         {"kind", stream.kind},
                         {"reason", stream.reason}});
    }
  }
  return one_line({{"type", "summary"},
                   {"version", kStatsVersion},
                   {"input", summary.input},
                   {"status", status_name(summary.status)},
                   {"error", summary.error ? Json(*summary.error) : Json()},
                   {"frames", summary.frames},
                   {"seconds", rounded(summary.seconds)},
                   {"fps", rounded(summary.fps())},
                   {"realtime", rounded(summary.realtime())},
                   {"backend", summary.backend ? backend_name(*summary.backend) : ""},
                   {"decoder", summary.decoder},
                   {"outputs", outputs},
                   {"bottleneck", summary.has_times() ? summary.busy.bottleneck() : ""},
                   {"peak_host_bytes", summary.peak_memory.host},
                   {"peak_device_bytes", summary.peak_memory.device},
                   {"dropped_streams", dropped},
                   {"live", summary.is_live},
                   {"frames_dropped", summary.frames_dropped},
                   {"median_latency_ms", rounded(summary.median_latency_ms)},
                   {"worst_latency_ms", rounded(summary.worst_latency_ms)}});
}

}  // namespace framepipe::pipeline
