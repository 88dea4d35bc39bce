#include "pipeline/config/keys.h"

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

}  // namespace framepipe
