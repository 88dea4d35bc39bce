#include "encode/sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "encode/codec/choice.h"
#include "encode/image/image_type.h"
#include "encode/mux/container.h"
#include "encode/network/protocols.h"
#include "encode/output_file.h"
#include "encode/sinks/file_sink.h"
#include "encode/sinks/sidecar.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

void check_video_settings(const Container& container, const EncodeSettings& settings) {
  check_codec_settings(settings);
  if (!settings.codec) return;
  const AVCodecID codec = EncoderChoice(*settings.codec).backend().codec;
  if (container.holds(codec)) return;
  std::vector<std::string_view> alternatives;
  for (const Container& other : kContainers) {
    if (container.is_for_files() && other.holds(codec)) alternatives.push_back(other.extension);
  }
  throw UsageError(fmt::format("{} cannot hold the codec {}{}", container.extension,
                               *settings.codec,
                               alternatives.empty() ? "" : "; use " + text::join(alternatives)));
}

void refuse_video_keys(const std::filesystem::path& path, const EncodeSettings& settings) {
  const ImageType* image = find_image_type(path);
  const bool takes_quality = image != nullptr && image->codec == AV_CODEC_ID_MJPEG;
  std::vector<std::string_view> keys;
  if (settings.codec) keys.emplace_back("codec");
  if (settings.crf) keys.emplace_back("crf");
  if (settings.preset) keys.emplace_back("preset");
  if (settings.bitrate) keys.emplace_back("bitrate");
  if (settings.gop) keys.emplace_back("gop");
  if (settings.quality && !takes_quality) keys.emplace_back("quality");
  if (settings.pixel_format) keys.emplace_back("pixel_format");
  if (!settings.options.empty()) keys.emplace_back("options");
  if (settings.wants_aac) keys.emplace_back("audio_codec");
  if (settings.faststart) keys.emplace_back("faststart");
  if (!keys.empty()) {
    throw UsageError(fmt::format("{} is not an encoded video, and has no use for {}", path.string(),
                                 text::join(keys)));
  }
  check_codec_settings(settings);
}

}  // namespace

OutputKind output_kind(const std::filesystem::path& path) {
  if (is_output_address(path)) return OutputKind::kVideo;
  const std::string extension = text::lower_extension(path);
  if (extension == ".y4m" || (extension.empty() && is_stream(path))) return OutputKind::kY4m;
  if (extension == ".npy") return OutputKind::kArray;
  if (find_container(path) != nullptr) return OutputKind::kVideo;
  if (find_image_type(path) != nullptr) return OutputKind::kImages;
  throw UsageError(fmt::format(
      "cannot tell what kind of output {} is; end it in .mp4, .mov, .mkv, .ts, .y4m, .npy, .jpg, "
      ".png, .tif, .pgm or .ppm",
      path.string()));
}

void check_settings(const std::filesystem::path& path, const EncodeSettings& settings) {
  const av::CallScope scope;
  if (is_output_address(path)) check_output_address(path.native());
  if (output_kind(path) == OutputKind::kVideo) {
    check_video_settings(*find_container(path), settings);
  } else {
    refuse_video_keys(path, settings);
  }
}

std::unique_ptr<Sink> make_sink(const SinkSetup& setup) {
  const av::CallScope scope;
  const std::filesystem::path path = setup.image_path ? setup.image_path(0) : setup.path;
  check_settings(setup.address.empty() ? path : std::filesystem::path(setup.address),
                 setup.settings);
  switch (output_kind(path)) {
    case OutputKind::kVideo:
      return make_video_sink(setup);
    case OutputKind::kY4m:
      return make_y4m_sink(setup);
    case OutputKind::kArray:
      return make_array_sink(setup);
    case OutputKind::kImages:
      break;
  }
  return make_image_sink(setup);
}

void commit_all(std::span<Sink* const> sinks) {
  std::vector<std::string> failures;
  std::vector<std::string> names;
  for (Sink* sink : sinks) {
    try {
      sink->commit();
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
    for (const std::filesystem::path& name : sink->names_taken()) names.push_back(name.string());
  }
  if (failures.empty()) return;
  const auto is_sent = [](const Sink* sink) { return sink->transmission().has_value(); };
  if (std::all_of(sinks.begin(), sinks.end(), is_sent)) throw Error(text::join(failures, "; "));
  throw Error(fmt::format(
      "{}; {}", text::join(failures, "; "),
      names.empty() ? "no output took its name" : "these took their names: " + text::join(names)));
}

std::vector<std::filesystem::path> companion_paths(
    const std::filesystem::path& path, std::span<const std::filesystem::path> sidecars) {
  if (is_stream(path)) return {};
  std::vector<std::filesystem::path> paths{partial_path(path)};
  if (find_container(path) == nullptr) return paths;
  for (const std::filesystem::path& sidecar : sidecars) {
    if (const auto copy = sidecar_copy_path(path, sidecar))
      paths.insert(paths.end(), {*copy, partial_path(*copy), sidecar_work_path(path, *copy)});
  }
  return paths;
}

}  // namespace framepipe::encode
