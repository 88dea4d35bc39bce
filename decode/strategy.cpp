#include "decode/strategy.h"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <string_view>
#include "core/text.h"
#include "decode/codec/software_decoder.h"
#include "decode/photo/photo_input.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

/// What the driver allocates for one session.
std::size_t session_bytes_of(const VideoTraits& video) {
  constexpr int kSpareSurfaces = 5;  // FFmpeg's, beyond the references
  constexpr std::size_t kContextBytes = std::size_t{32} << 20;
  FrameFormat coded = video.format;
  coded.width = round_up(coded.width, 256);
  coded.height = round_up(coded.height, 64);
  // FFmpeg asks for as many surfaces to map as to decode into, and the latter carry motion vectors.
  const std::size_t surface = nvdec_frame_bytes(coded);
  const std::size_t vectors = static_cast<std::size_t>(coded.width) * coded.height / 4;
  return kContextBytes +
         (video.nvdec_references.value_or(0) + kSpareSurfaces) * (2 * surface + vectors);
}

/// Not above 0 if it is unknown. Many containers give only the whole file's.
std::int64_t video_bit_rate(const OpenedInput& input) {
  if (input.feed) return input.video.codec->bit_rate;
  std::int64_t rest_of_file = input.demuxer.container().context().bit_rate;
  for (const media::Track& track : input.recording.other_tracks)
    rest_of_file -= track.codec->bit_rate;
  return std::max(input.video.codec->bit_rate, rest_of_file);
}

constexpr int kMostThreads = 16;  // FFmpeg's frame threads gain nothing past this
constexpr int kMostSessions = 64;
/// An engine idles while its session parses and copies, and a second session fills those gaps.
constexpr int kSessionsForEngine = 2;
constexpr std::size_t kPacketsAhead = 16;
constexpr std::size_t kPacketBytesAhead = std::size_t{8} << 20;

/// No frame comes out until every thread has begun one, so a run of a few frames takes few threads.
int software_threads(const OpenedInput& input, const DecodeOptions& options) {
  const Trim& trim = input.recording.trim;
  std::int64_t most = kMostThreads;
  if (trim.frames && *trim.frames < most && trim.start_seconds == 0) most = *trim.frames + 1;
  return static_cast<int>(std::clamp<std::int64_t>(options.threads, 1, most));
}

/// Completes a plan in software for photos. JPEGs go to the GPU, if there is memory for that too.
void plan_photos(const OpenedInput& input, Device& device, const DecodeOptions& options,
                 int threads, int frames_outside, Strategy& strategy) {
  const auto decoding = std::make_shared<PhotoDecoding>(device);
  decoding->threads = threads;
  decoding->cache = options.cache;
  const MemoryAmount for_jpeg = device_jpeg_memory(input.video, threads, frames_outside);
  const MemoryAmount room{options.host_bytes, options.device_bytes};
  decoding->may_use_device =
      device.backend() == Backend::kCuda && options.decoder != DecoderChoice::kSoftware &&
      input.video.codec->codec_id == AV_CODEC_ID_MJPEG &&
      for_jpeg.fits_in(room - MemoryAmount{.host = strategy.plan.host_bytes});
  if (decoding->may_use_device) {
    strategy.plan.host_bytes += for_jpeg.host;
    strategy.plan.device_bytes = for_jpeg.device;
  }
  strategy.own_session = [&input, decoding](SegmentQueue& queue) {
    run_photo_session(queue, input, *decoding);
  };
  strategy.amend_plan = [decoding](DecoderPlan& plan) {
    plan.on_device = decoding->may_use_device && decoding->on_device >= decoding->on_host;
    if (plan.on_device) plan.name = "mjpeg (cuda)";
  };
  if (options.decoder == DecoderChoice::kNvdec)
    strategy.plan.note = "not decoding with NVDEC, as it would not notice damage to an image";
}

/// Rough figures, from a Xeon core.
double core_seconds_per_frame(const Workload& work) {
  constexpr double kSecondsPerPixel = 2e-9;
  constexpr double kSecondsPerBit = 45e-9;
  return work.frame_pixels * kSecondsPerPixel + work.frame_bits * kSecondsPerBit;
}

Strategy in_software(const OpenedInput& input, Device& device, const DecodeOptions& options) {
  const bool is_photo = input.recording.is_photo;
  // The queue's frames, and one that the session has finished and waits to add.
  const int queued = SegmentQueue::kFramesOfFirstSegment + 1;
  const int outside = is_photo ? 0 : options.frames_held + kFramesInSource + queued;
  const auto bytes_with = [&](int threads) {
    const auto decoder_bytes = input.video.photos ? photo_decoder_bytes : software_decoder_bytes;
    return decoder_bytes(input.video, threads, outside) + kPacketBytesAhead;
  };
  int threads = is_photo ? 1 : software_threads(input, options);
  while (threads > 1 && bytes_with(threads) > options.host_bytes) --threads;
  Threading threading = Threading::kFrames;
  if (input.feed) {
    const int needed = threads_to_keep_up(workload_of(input), input.recording.frame_rate.value());
    if (needed == 1) threading = Threading::kSlices;
    if (needed > 1) threads = std::min(threads, needed);
  }
  Strategy strategy{.plan = {.name = fmt::format("{} (software, {})",
                                                 avcodec_get_name(input.video.codec->codec_id),
                                                 text::counted(threads, "thread")),
                             .host_bytes = bytes_with(threads)},
                    .limits = {.packets = kPacketsAhead, .packet_bytes = kPacketBytesAhead}};
  if (input.video.photos) {
    plan_photos(input, device, options, threads, outside, strategy);
  } else {
    strategy.make_decoder = software_decoders(input.video, device, threads, threading);
    if (input.feed && threading == Threading::kFrames) strategy.plan.frames_delayed = threads - 1;
  }
  return strategy;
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
  // A live feed has one GOP at a time.
  if (trusted_cuts(input.video) == Cuts::kNone || input.feed) wanted = 1;
  const std::size_t room = gpu.available_bytes(MemorySpace::kDevice);
  const SessionPlan plan = fit_sessions(input.video, work.gop, wanted, options.frames_held,
                                        std::min(room, options.device_bytes));
  if (plan.sessions == 0) {
    throw OutOfMemory(fmt::format("an NVDEC session needs {} of GPU memory, which is not there",
                                  describe_bytes(plan.device_bytes)));
  }
  return plan;
}

/// A stream that comes at another's pace would keep the pool's decoders idle.
bool may_use_pool(const OpenedInput& input, const DecodeOptions& options) {
  const AVCodecID codec = input.video.codec->codec_id;
  return options.decoders != nullptr && input.demuxer.container().is_file() &&
         (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) && input.video.can_skip_frames();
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
               .uses_nvdec = true,
               .host_bytes = packet_bytes + frame_bytes(input.video.format),
               .device_bytes = fit.device_bytes,
               .note = cuts == Cuts::kNone && !input.feed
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
  // One session adds no delay to a live feed, and software's threads would.
  const bool must_be_faster = is_auto && !forced && !input.feed;
  const Workload work = workload_of(input);
  const int threads = software_threads(input, options);
  const bool is_pooled = may_use_pool(input, options);
  // With H.264's B-frames, each session that is given back costs a few hidden key frames.
  const bool are_loans_free =
      is_pooled && (codec != AV_CODEC_ID_H264 || video.codec->video_delay == 0);
  const auto sessions_for = are_loans_free ? sessions_to_borrow : useful_sessions;

  refuse_if(stream_obstacle(video));
  // For these two, the result is defined to the bit and software can take over in mid-stream.
  if (is_auto && codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC)
    throw Error("only H.264 and HEVC go to NVDEC unless it is asked for");
  if (is_auto && video.is_interlaced()) throw Error("it is interlaced");
  // Even asking the driver takes time that a short clip would notice.
  if (must_be_faster && std::max(video.format.width, video.format.height) <= kSideAllCardsTake &&
      !nvdec_is_faster(work, sessions_for(work, kMostSessions), threads)) {
    throw Error(kSlower);
  }

  const NvdecAbility card = ask_nvdec(gpu, codec, video.format.depth);
  refuse_if(card_obstacle(video, card));
  const int wanted = forced.value_or(sessions_for(work, card.engines));
  const SessionPlan fit = plan_sessions(input, gpu, options, work, wanted);
  if (must_be_faster && !nvdec_is_faster(work, std::min(fit.sessions, card.engines), threads))
    throw Error(kSlower);
  Strategy strategy = on_nvdec(input, gpu, options, work, fit);
  if (is_pooled) {
    strategy.pool = options.decoders;
    strategy.order = {.kind = decoder_kind(video, input.recording.video),
                      .bytes_each = fit.session_bytes,
                      .most_in_pool = std::max(kSessionsForEngine * card.engines, wanted),
                      .most_new = forced.value_or(useful_sessions(work, card.engines))};
  }
  return strategy;
}

}  // namespace

Workload workload_of(const OpenedInput& input) {
  constexpr double kEndless = 1e9;  // frames of a pipe or a live stream
  constexpr double kUsualBitsPerPixel = 0.2;
  constexpr int kUsualGop = 60;
  constexpr std::int64_t kLongestGop = 1 << 20;
  const media::Recording& recording = input.recording;
  Workload work{
      .frames = static_cast<double>(recording.expected_frames.value_or(kEndless)),
      .frame_pixels = static_cast<double>(recording.format.width) * recording.format.height,
      .gop = kUsualGop};
  const std::int64_t bit_rate = video_bit_rate(input);
  work.frame_bits = bit_rate > 0 ? bit_rate / recording.frame_rate.value()
                                 : work.frame_pixels * kUsualBitsPerPixel;
  if (const std::optional<IndexSummary>& index = input.demuxer.index()) {
    const std::int64_t gop = ceil_div(index->packets, std::max<std::int64_t>(index->key_frames, 1));
    work.gop = static_cast<int>(std::clamp<std::int64_t>(gop, kShortestSegment, kLongestGop));
  }
  return work;
}

std::string stream_obstacle(const VideoTraits& video) {
  const FrameFormat& format = video.format;
  const bool is_420 = format.chroma_shift_x == 1 && format.chroma_shift_y == 1 && !format.has_alpha;
  if (!is_420) return fmt::format("it is {}, not 4:2:0", format.pixel_format_name());
  if (!video.nvdec_references) {
    return fmt::format("FFmpeg has no NVDEC decoder for {}-bit {}", format.depth,
                       avcodec_get_name(video.codec->codec_id));
  }
  // FFmpeg misplaces a surface's chroma for the first, and leaves the second uncropped.
  if (format.width % 2 != 0 || format.height % 2 != 0) return "its frames have an odd side";
  if (video.is_cropped_at_origin) return "its frames are cropped at the top or left";
  return "";
}

std::string card_obstacle(const VideoTraits& video, const NvdecAbility& card) {
  const FrameFormat& format = video.format;
  const char* codec = avcodec_get_name(video.codec->codec_id);
  if (card.engines == 0)
    return fmt::format("this GPU has no decoder for {}-bit {}", format.depth, codec);
  const int macroblocks = ceil_div(format.width, 16) * ceil_div(format.height, 16);
  const char* fault = format.width > card.max_width        ? "too wide"
                      : format.height > card.max_height    ? "too tall"
                      : macroblocks > card.max_macroblocks ? "too large"
                      : format.width < card.min_width || format.height < card.min_height
                          ? "too small"
                          : nullptr;
  if (fault == nullptr) return "";
  return fmt::format("{}x{} is {} for NVDEC, which takes {} from {}x{} to {}x{}", format.width,
                     format.height, fault, codec, card.min_width, card.min_height, card.max_width,
                     card.max_height);
}

Cuts trusted_cuts(const VideoTraits& video) {
  if (!video.can_skip_frames()) return Cuts::kNone;
  // Starting at an open entry takes a flush, which is cheap only for HEVC.
  return video.codec->codec_id == AV_CODEC_ID_HEVC ? Cuts::kAllEntries : Cuts::kClosedEntries;
}

int useful_sessions(const Workload& work, int engines) {
  constexpr double kPixelsWorthASession = 60.0 * 3840 * 2160;
  const double by_length = std::ceil(work.frames * work.frame_pixels / kPixelsWorthASession);
  return static_cast<int>(std::clamp<double>(std::min(by_length, std::ceil(work.frames / work.gop)),
                                             1, kSessionsForEngine * engines));
}

int sessions_to_borrow(const Workload& work, int engines) {
  // With more than one for each engine, a short clip's first GOP would end no sooner than its last.
  const double at_once = std::min<double>(std::ceil(work.frames / work.gop), engines);
  return std::max(static_cast<int>(at_once), useful_sessions(work, engines));
}

SessionPlan fit_sessions(const VideoTraits& video, int gop, int sessions, int frames_held,
                         std::size_t device_bytes) {
  const std::size_t frame = nvdec_frame_bytes(video.format);
  SessionPlan plan{.session_bytes = session_bytes_of(video)};
  for (; sessions > 0; --sessions) {
    const std::size_t fixed =
        sessions * (plan.session_bytes + frame) +
        (frames_held + kFramesInSource + SegmentQueue::kFramesOfFirstSegment) * frame;
    // With a GOP of room for each session but the first, none ever waits. Sessions that have
    // spread out along their GOPs need half of that, and with less, one more would only wait.
    const std::size_t ample = static_cast<std::size_t>(sessions - 1) * gop;
    plan.device_bytes = fixed + ample / 2 * frame;
    if (plan.device_bytes > device_bytes) continue;
    plan.sessions = sessions;
    plan.waiting_frames = static_cast<int>(std::min(ample, (device_bytes - fixed) / frame));
    plan.device_bytes = fixed + plan.waiting_frames * frame;
    plan.pooled_frames = (plan.device_bytes - sessions * plan.session_bytes) / frame;
    break;
  }
  return plan;
}

int threads_to_keep_up(const Workload& work, double frame_rate) {
  const double cores = core_seconds_per_frame(work) * frame_rate;
  return static_cast<int>(std::clamp<double>(std::ceil(cores), 1, kMostThreads));
}

bool nvdec_is_faster(const Workload& work, int engines, int threads) {
  // Rough figures, from an H100.
  constexpr double kEngineSecondsPerPixel = 0.9e-9;
  constexpr double kEngineSecondsPerFrame = 2e-4;  // all that a tiny frame costs
  constexpr double kStartSeconds = 0.13;
  constexpr double kThreadSecondsPerPixel = 2e-9;  // to set one up and pin its frame, in turn
  constexpr double kFramesInKeyFrame = 2.5;        // by the time that it takes
  const double frame = core_seconds_per_frame(work);
  // However many threads there are, one of them decodes the first frame.
  const double software =
      std::max(kFramesInKeyFrame * frame, threads * work.frame_pixels * kThreadSecondsPerPixel +
                                              work.frames * frame / threads);
  const double hardware =
      (kEngineSecondsPerFrame + work.frame_pixels * kEngineSecondsPerPixel) / engines;
  return kStartSeconds + work.frames * hardware < software;
}

Strategy choose_strategy(const OpenedInput& input, Device& device, const DecodeOptions& options) {
  const bool has_gpu = device.backend() == Backend::kCuda;
  const bool is_demanded = options.decoder == DecoderChoice::kNvdec;
  if (is_demanded && !has_gpu) throw Error("--decoder nvdec needs a GPU, and this runs on the CPU");
  if (options.decoder == DecoderChoice::kSoftware || !has_gpu || input.video.photos)
    return in_software(input, device, options);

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
