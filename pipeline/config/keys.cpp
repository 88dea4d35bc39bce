#include "pipeline/config/keys.h"

#include <stdexcept>

#include "framepipe/options.h"

namespace framepipe {

const ParameterTable& setting_keys() {
  static const ParameterTable table{
      {.name = "backend",
       .type = ValueType::kChoice,
       .default_value = std::string("auto"),
       .choices = {"auto", "cuda", "cpu"},
       .help = "where the stages run; auto takes a GPU if one works"},
      {.name = "decoder",
       .type = ValueType::kChoice,
       .default_value = std::string("auto"),
       .choices = {"auto", "software", "nvdec"},
       .help = "auto takes the faster that can decode the stream"},
      {.name = "device",
       .type = ValueType::kIntegerList,
       .min = 0,
       .max = 1023,
       .max_items = 64,
       .help = "the GPUs to use, counted from 0; inputs are spread over them"},
      {.name = "batch",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 4096,
       .unit = "frames",
       .help = "frames that go through the chain together"},
      {.name = "streams",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 64,
       .help = "batches in flight at once"},
      {.name = "threads",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 1024,
       .help = "CPU threads for each of decoding, the CPU's stages and encoding"},
      {.name = "jobs",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 64,
       .help = "inputs in flight at once, on each device"},
      {.name = "max_memory",
       .type = ValueType::kBytes,
       .min = 1,
       .max = 1e18,
       .help = "cap on frame memory, on the host and on each GPU"},
  };
  return table;
}

const ParameterTable& output_keys() {
  static const ParameterTable table{
      {.name = "path",
       .type = ValueType::kText,
       .help = "the file's name, with placeholders; its extension picks the kind of output"},
      {.name = "codec",
       .type = ValueType::kText,
       .help = "h264, hevc, av1, mjpeg, prores, ffv1, or an FFmpeg encoder's name"},
      {.name = "crf",
       .min = 0,
       .max = 51,
       .help = "video quality on x264's scale; lower is better"},
      {.name = "preset", .type = ValueType::kText, .help = "encoding speed, by x264's names"},
      {.name = "bitrate",
       .type = ValueType::kBitRate,
       .min = 1000,
       .max = 1e11,
       .help = "the average rate to aim for, in place of a crf"},
      {.name = "quality", .type = ValueType::kInteger, .min = 1, .max = 100, .help = "of JPEG"},
      {.name = "pixel_format",
       .type = ValueType::kText,
       .help = "what the encoder is given, such as yuv422p10"},
  };
  return table;
}

const ParameterTable& input_keys() {
  constexpr double kLongestSeconds = 1e8;
  static const ParameterTable table{
      {.name = "fps",
       .default_value = kDefaultFps,
       .min = 0.001,
       .max = 100'000,
       .help = "of an image sequence (30)"},
      {.name = "start",
       .type = ValueType::kTime,
       .default_value = 0.0,
       .min = 0,
       .max = kLongestSeconds,
       .help = "start this far into the input: 12.5 or 1:02:03.5"},
      {.name = "duration",
       .type = ValueType::kTime,
       .min = 0.000001,
       .max = kLongestSeconds,
       .help = "stop after this long"},
      {.name = "frames",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 1e12,
       .help = "stop after this many frames"},
  };
  return table;
}

const Parameter& key_named(const ParameterTable& table, std::string_view name) {
  for (const Parameter& key : table) {
    if (key.name == name) return key;
  }
  throw std::out_of_range("no key is named " + std::string(name));
}

}  // namespace framepipe
