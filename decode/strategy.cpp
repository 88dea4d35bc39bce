#include "decode/strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "core/text.h"
#include "decode/codec/software_decoder.h"
#include "decode/nvdec_plan.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

constexpr int kMostThreads = 16;  // FFmpeg's frame threads gain nothing past this
constexpr int kMostSessions = 64;
constexpr std::size_t kPacketsAhead = 16;
constexpr std::size_t kPacketBytesAhead = std::size_t{8} << 20;

int software_threads(const DecodeOptions& options) {
  return std::clamp(options.threads, 1, kMostThreads);
}

Strategy in_software(const OpenedInput& input, Device& device, const DecodeOptions& options) {
  const bool is_photo = input.recording.is_photo;
  // The queue's frames, and one that the session has finished and waits to add.
  const int queued = SegmentQueue::kFramesOfFirstSegment + 1;
  const int outside = is_photo ? 0 : options.frames_held + kFramesInSource + queued;
  const auto bytes_with = [&](int threads) {
    return software_decoder_bytes(input.video, threads, outside) + kPacketBytesAhead;
  };
  int threads = is_photo ? 1 : software_threads(options);
  while (threads > 1 && bytes_with(threads) > options.host_bytes) --threads;
  return {.plan = {.name = fmt::format("{} (software, {})",
                                       avcodec_get_name(input.video.codec->codec_id),
                                       text::counted(threads, "thread")),
                   .host_bytes = bytes_with(threads)},
          .make_decoder = software_decoders(input.video, device, threads),
          .limits = {.packets = kPacketsAhead, .packet_bytes = kPacketBytesAhead}};
}

std::optional<int> forced_sessions() {
  const char* value = std::getenv("FRAMEPIPE_NVDEC_SESSIONS");
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view text = value;
  int sessions = 0;
  const char* end = std::from_chars(text.begin(), text.end(), sessions).ptr;
  if (end != text.end() || sessions < 1 || sessions > kMostSessions) {
    throw UsageError(fmt::format("FRAMEPIPE_NVDEC_SESSIONS is '{}', and must be from 1 to {}", text,
                                 kMostSessions));
  }
  return sessions;
}

SessionPlan plan_sessions(const OpenedInput& input, Device& gpu, const DecodeOptions& options,
                          const Workload& work, int wanted) {
  if (trusted_cuts(input.video) == Cuts::kNone) wanted = 1;
  const std::size_t room = gpu.available_bytes(MemorySpace::kDevice);
  const SessionPlan plan = fit_sessions(input.video, work.gop, wanted, options.frames_held,
                                        std::min(room, options.device_bytes));
  if (plan.sessions == 0) {
    throw OutOfMemory(fmt::format("an NVDEC session needs {} of GPU memory, which is not there",
                                  describe_bytes(plan.device_bytes)));
  }
  return plan;
}

Strategy on_nvdec(const OpenedInput& input, Device& gpu, const DecodeOptions& options,
                  const Workload& work, const SessionPlan& fit) {
  const bool is_shared = fit.sessions > 1;
  // A session that ends a segment should find the next one read.
  const std::size_t packets =
      is_shared ? std::size_t{2} * (fit.sessions + 1) * work.gop : kPacketsAhead;
  const double usual_bytes = std::min(packets * work.frame_bits / 8, 1e9);
  const std::size_t packet_bytes = std::max(
      kPacketBytesAhead, std::min(static_cast<std::size_t>(usual_bytes), options.host_bytes / 2));
  const NvdecSetup setup{.path = input.recording.path,
                         .session_bytes = fit.session_bytes,
                         .pooled_frames = fit.pooled_frames,
                         .may_fall_back = options.decoder == DecoderChoice::kAuto};
  const Cuts cuts = trusted_cuts(input.video);
  return {
      .plan = {.name = fmt::format("{} (nvdec, {})", avcodec_get_name(input.video.codec->codec_id),
                                   text::counted(fit.sessions, "session")),
               .on_device = true,
               .host_bytes = packet_bytes + frame_bytes(input.video.format),
               .device_bytes = fit.device_bytes,
               .note = cuts == Cuts::kNone
                           ? "one NVDEC session, as the stream has no cuts that can be trusted"
                           : ""},
      .make_decoder = nvdec_decoders(input.video, gpu, setup),
      .sessions = fit.sessions,
      .cuts = is_shared ? cuts : Cuts::kNone,
      .limits = {packets, packet_bytes, static_cast<std::size_t>(fit.waiting_frames)}};
}

/// Throws an Error with the reason if NVDEC cannot, or on `auto` should not, decode the input.
Strategy try_nvdec(const OpenedInput& input, Device& gpu, const DecodeOptions& options,
                   std::optional<int> forced) {
  constexpr int kSideAllCardsTake = 4096;
  constexpr const char* kSlower = "it is faster than NVDEC for this clip";
  const auto refuse_if = [](const std::string& obstacle) {
    if (!obstacle.empty()) throw Error(obstacle);
  };
  const VideoTraits& video = input.video;
  const AVCodecID codec = video.codec->codec_id;
  const bool is_auto = options.decoder == DecoderChoice::kAuto;
  const bool must_be_faster = is_auto && !forced;
  const Workload work = workload_of(input);
  const int threads = software_threads(options);

  refuse_if(stream_obstacle(video));
  // For these two, the result is defined to the bit and software can take over in mid-stream.
  if (is_auto && codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC)
    throw Error("only H.264 and HEVC go to NVDEC unless it is asked for");
  if (is_auto && video.is_interlaced()) throw Error("it is interlaced");
  // Even asking the driver takes time that a short clip would notice.
  if (must_be_faster && std::max(video.format.width, video.format.height) <= kSideAllCardsTake &&
      !nvdec_is_faster(work, useful_sessions(work, kMostSessions), threads)) {
    throw Error(kSlower);
  }

  const NvdecAbility card = ask_nvdec(gpu, codec, video.format.depth);
  refuse_if(card_obstacle(video, card));
  const SessionPlan fit = plan_sessions(input, gpu, options, work,
                                        forced.value_or(useful_sessions(work, card.engines)));
  if (must_be_faster && !nvdec_is_faster(work, std::min(fit.sessions, card.engines), threads))
    throw Error(kSlower);
  return on_nvdec(input, gpu, options, work, fit);
}

}  // namespace

Strategy choose_strategy(const OpenedInput& input, Device& device, const DecodeOptions& options) {
  const bool has_gpu = device.backend() == Backend::kCuda;
  const bool is_demanded = options.decoder == DecoderChoice::kNvdec;
  if (is_demanded && !has_gpu) throw Error("--decoder nvdec needs a GPU, and this runs on the CPU");
  if (options.decoder == DecoderChoice::kSoftware || !has_gpu ||
      (!is_demanded && input.demuxer.container().is_image_file())) {
    return in_software(input, device, options);
  }

  const std::optional<int> forced = forced_sessions();
  try {
    return try_nvdec(input, device, options, forced);
  } catch (const Error& obstacle) {
    if (!is_demanded) {
      Strategy strategy = in_software(input, device, options);
      strategy.plan.note = fmt::format("decoding in software, as {}", obstacle.what());
      return strategy;
    }
    if (dynamic_cast<const OutOfMemory*>(&obstacle) != nullptr) throw;
    throw Error(fmt::format("NVDEC cannot decode {}: {}; use --decoder software",
                            input.recording.path, obstacle.what()));
  }
}

}  // namespace framepipe::decode
