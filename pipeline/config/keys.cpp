#include "pipeline/config/keys.h"

#include "decode/input.h"
#include "encode/codec/choice.h"
#include "encode/codec/tuning.h"
#include "encode/image/image_type.h"
#include "encode/mux/container.h"
#include "framepipe/options.h"
#include "pipeline/config/names.h"

namespace framepipe::pipeline {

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
       .help = "the GPUs to use, counted from 0, with inputs spread over them; if not set, 0"},
      {.name = "batch",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 4096,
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
       .help = "cap on frame memory, on the host and on each GPU; if not set, none"},
      {.name = "latency",
       .type = ValueType::kChoice,
       .default_value = std::string("auto"),
       .choices = {"auto", "low", "normal"},
       .help = "low passes each frame on at once, and normal is fastest; auto is low for a feed"},
      {.name = "idle_timeout",
       .type = ValueType::kTime,
       .min = 0.1,
       .max = 1e8,
       .help = "ends the run when an address or a pipe has given no frame for this long"},
      {.name = "max_backlog",
       .type = ValueType::kTime,
       .default_value = decode::LiveOptions{}.max_backlog,
       .min = 0.01,
       .max = 3600,
       .help = "how long a live feed's frame may wait for a busy run before it is dropped"},
  };
  return table;
}

const ParameterTable& camera_keys() {
  static const ParameterTable table{
      {.name = "make", .type = ValueType::kText, .help = "the maker's name, such as DJI"},
      {.name = "model", .type = ValueType::kText, .help = "the camera's name, such as FC3582"},
      {.name = "focal_length_35mm",
       .min = 1,
       .max = 10'000,
       .unit = "millimetres",
       .help = "the 35 mm equivalent for the input's whole frame, with no digital zoom"},
      {.name = "f_number", .min = 0.5, .max = 128, .help = "the aperture: 2.8 for f/2.8"},
      {.name = "exposure_time",
       .min = 0.00001,
       .max = 10,
       .unit = "seconds",
       .help = "0.002 for a shutter of 1/500"},
      {.name = "iso",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 65'534,
       .help = "the sensitivity"},
  };
  return table;
}

const ParameterTable& output_keys() {
  static const ParameterTable table{
      {.name = "path",
       .type = ValueType::kText,
       .help = "the file's name, whose extension picks the kind of output, or an address; it may "
               "have placeholders"},
      {.name = "codec",
       .type = ValueType::kText,
       .choices = names_of(encode::kCodecFamilies),
       .help = "an encoder's own name pins that encoder; if not set, h264 for 8 bits, else hevc"},
      {.name = "crf",
       .min = 0,
       .max = encode::kWorstCrf,
       .help = "video quality on x264's scale, where lower is better; if not set, 18"},
      {.name = "preset",
       .type = ValueType::kChoice,
       .choices = {encode::kSpeedPresets.begin(), encode::kSpeedPresets.end()},
       .help = "encoding speed, by x264's names; if not set, veryfast"},
      {.name = "bitrate",
       .type = ValueType::kBitRate,
       .min = 1000,
       .max = 1e11,
       .help = "the average rate to aim for; with a crf, a ceiling"},
      {.name = "gop",
       .type = ValueType::kInteger,
       .min = 1,
       .max = encode::kLongestGop,
       .help = "the most frames from one key frame to the next; if not set, the encoder's own"},
      {.name = "quality",
       .type = ValueType::kInteger,
       .min = 1,
       .max = 100,
       .help = "of JPEG; if not set, 90"},
      {.name = "pixel_format",
       .type = ValueType::kText,
       .help = "what the encoder is given, such as yuv422p10; if not set, the nearest to the "
               "frames' own"},
      {.name = "audio_codec",
       .type = ValueType::kChoice,
       .choices = {"aac"},
       .help = "converts any other sound to this; if not set, sound is copied where it can be"},
      {.name = "faststart",
       .type = ValueType::kFlag,
       .default_value = false,
       .help = "puts the index of an .mp4 or .mov first, so that it plays while it loads"},
      {.name = "drop",
       .type = ValueType::kChoiceList,
       .default_value = NameList{},
       .choices = {"location", "audio", "subtitles", "data", "sidecar"},
       .help = "what to leave out; location also takes all that may hold one"},
  };
  return table;
}

std::vector<std::string_view> output_extensions() {
  std::vector<std::string_view> extensions{".y4m", ".npy"};
  for (const encode::Container& container : encode::kContainers)
    extensions.push_back(container.extension);
  for (const encode::ImageType& type : encode::kImageTypes) extensions.push_back(type.extension);
  return extensions;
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
  return find_named<Parameter>(table, name, "key");
}

}  // namespace framepipe::pipeline
