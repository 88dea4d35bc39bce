#include "encode/codec/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/log.h"
#include "core/text.h"
#include "encode/codec/tuning.h"
#include "encode/negotiation.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

EncoderBackend backend_named(std::string_view codec, BackendTable table) {
  const std::string name = text::lower_case(codec);
  const auto row = std::find_if(table.begin(), table.end(),
                                [&](const EncoderBackend& each) { return each.name == name; });
  EncoderBackend backend = row != table.end() ? *row : ffmpeg_backend(name);
  if (!backend.missing) return backend;

  std::vector<std::string_view> families;
  families.reserve(kCodecFamilies.size());
  for (const CodecFamily& family : kCodecFamilies) families.push_back(family.name);
  throw UsageError(
      fmt::format("unknown codec '{}'{}; use {}, or the name of an FFmpeg video encoder", codec,
                  row != table.end() ? " (" + *backend.missing + ")" : "", text::join(families)));
}

void check_options(const EncoderBackend& backend, const EncodeSettings& settings) {
  if (settings.options.empty()) return;
  if (backend.ffmpeg_codec == nullptr) {
    throw UsageError(
        fmt::format("{} takes no `options`; they are for FFmpeg's encoders", backend.name));
  }
  apply_user_options(*av::make_codec_context(backend.ffmpeg_codec), settings.options);
}

Obstacle obstacle_to(const EncoderBackend& backend, const EncoderRequest& request,
                     const Device& device) {
  return backend.obstacle ? backend.obstacle(request, device) : std::nullopt;
}

std::unique_ptr<Encoder> open_or_refuse(const EncoderBackend& backend,
                                        const EncoderRequest& request, Device& device) {
  if (const Obstacle obstacle = obstacle_to(backend, request, device)) {
    throw UsageError(fmt::format("{} cannot encode this output: {}", backend.name, *obstacle));
  }
  return backend.open(request, device);
}

}  // namespace

EncoderChoice::EncoderChoice(std::string_view codec, BackendTable table) {
  const std::string name = text::lower_case(codec);
  const auto* family = std::find_if(kCodecFamilies.begin(), kCodecFamilies.end(),
                                    [&](const CodecFamily& each) { return each.name == name; });
  if (family != kCodecFamilies.end()) {
    choose_in_family(*family, codec, table);
  } else {
    backend_ = backend_named(codec, table);
  }
}

void EncoderChoice::choose_in_family(const CodecFamily& family, std::string_view codec,
                                     BackendTable table) {
  std::string_view best_software;
  for (const EncoderBackend& row : table) {
    if (row.codec != family.codec) continue;
    if (!row.is_stand_in() && !row.missing) {
      backend_ = row;
      return;
    }
    if (!row.is_stand_in() && best_software.empty()) best_software = row.name;
    preferred_.push_back(row);
  }
  throw UsageError(
      fmt::format("this FFmpeg has no encoder for {}; it needs {}", codec, best_software));
}

Obstacle EncoderChoice::reason_to_skip(const EncoderBackend& stand_in,
                                       const EncoderRequest& request, const Device& device,
                                       const Obstacle& keep_software) const {
  if (stand_in.missing) return stand_in.missing;
  if (Obstacle obstacle = stand_in.stand_in_obstacle(request, device)) return obstacle;
  if (!request.settings.options.empty()) return "the `options` are written for " + backend_.name;
  if (Obstacle obstacle = format_obstacle(stand_in, request.format)) return obstacle;
  if (Obstacle obstacle = obstacle_to(stand_in, request, device)) return obstacle;
  return keep_software;
}

ChosenEncoder EncoderChoice::open(const EncoderRequest& request, Device& device,
                                  const Obstacle& keep_software) const {
  ChosenEncoder chosen;
  std::vector<std::string> failures;
  for (const EncoderBackend& row : preferred_) {
    Obstacle reason = reason_to_skip(row, request, device, keep_software);
    if (!reason) {
      try {
        chosen.encoder = row.open(request, device);
        chosen.is_stand_in = true;
        break;
      } catch (const Error& error) {
        reason = failures.emplace_back(error.what());
      }
    }
    // Nobody expects a GPU's encoder on the CPU back end.
    const bool is_routine = row.is_stand_in() && device.backend() != Backend::kCuda;
    chosen.skipped.push_back({row.name, *reason, is_routine});
  }
  for (const std::string& failure : failures) {
    log::info("encoding {}: {}", chosen.encoder ? "with " + chosen.encoder->name() : "in software",
              failure);
  }
  if (!chosen.encoder) chosen.encoder = open_or_refuse(backend_, request, device);
  return chosen;
}

std::vector<std::string> EncoderChoice::working(const EncoderRequest& request,
                                                Device& device) const {
  std::vector<std::string> names{open(request, device).encoder->name()};
  if (names[0] != backend_.name) names.push_back(backend_.name);
  // Those that are not FFmpeg's are listed even if they serve only by name, since
  // `ffmpeg -encoders` cannot show them.
  for (const EncoderBackend& row : preferred_) {
    if (row.missing || row.ffmpeg_codec != nullptr || row.name == names[0]) continue;
    try {
      names.push_back(open_or_refuse(row, request, device)->name());
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
  }
  return names;
}

void check_codec_settings(const EncodeSettings& settings, BackendTable table) {
  if (settings.crf && !(*settings.crf >= 0 && *settings.crf <= kWorstCrf)) {
    throw UsageError(fmt::format("crf must be from 0 to {}, not {}", kWorstCrf, *settings.crf));
  }
  if (settings.quality && (*settings.quality < 1 || *settings.quality > 100)) {
    throw UsageError(fmt::format("quality must be from 1 to 100, not {}", *settings.quality));
  }
  if (settings.bitrate && *settings.bitrate < 1000) {
    throw UsageError(fmt::format("bitrate is in bits a second, and must be 1000 or more, not {}",
                                 *settings.bitrate));
  }
  if (settings.gop && (*settings.gop < 1 || *settings.gop > kLongestGop)) {
    throw UsageError(fmt::format("gop must be from 1 to {}, not {}", kLongestGop, *settings.gop));
  }
  preset_effort(settings);
  const FrameFormat picture = with_named_samples({}, settings.pixel_format.value_or("yuv420p"));
  if (!settings.codec) return;
  const EncoderChoice choice(*settings.codec, table);
  encodable_format(choice.backend(), picture, settings.pixel_format.has_value());
  check_options(choice.backend(), settings);
}

std::vector<std::string_view> unused_keys(AVCodecID codec, const EncodeSettings& settings) {
  std::vector<std::string_view> keys;
  if (!has_rate_control(codec)) {
    if (settings.crf) keys.emplace_back("crf");
    if (settings.preset) keys.emplace_back("preset");
    if (settings.bitrate) keys.emplace_back("bitrate");
  }
  if (settings.gop && has_only_key_frames(codec)) keys.emplace_back("gop");
  if (settings.quality && codec != AV_CODEC_ID_MJPEG) keys.emplace_back("quality");
  return keys;
}

std::vector<std::string> working_encoders(Device& device, BackendTable table) {
  constexpr FrameFormat kSample{
      .width = 320, .height = 240, .chroma_shift_x = 1, .chroma_shift_y = 1};
  const av::CallScope scope;
  std::vector<std::string> lines;
  for (const CodecFamily& family : kCodecFamilies) {
    try {
      const EncoderChoice choice(family.name, table);
      const EncoderRequest request{.format = encodable_format(choice.backend(), kSample, false)};
      lines.push_back(
          fmt::format("{}: {}", family.name, text::join(choice.working(request, device))));
    } catch (const Error& error) {
      log::debug("{}: {}", family.name, error.what());
    }
  }
  return lines;
}

}  // namespace framepipe::encode
