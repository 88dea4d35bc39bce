#include "encode/codec/tuning.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/text.h"
#include "core/thread_pool.h"
#include "encode/codec/levels.h"
#include "encode/codec/mastering_display.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

using ByEffort = std::array<int, kSpeedPresets.size()>;
constexpr ByEffort kSvtPresets{12, 11, 10, 9, 8, 7, 5, 4, 2, 0};
constexpr ByEffort kAomSpeeds{8, 7, 6, 6, 5, 4, 3, 2, 1, 0};
constexpr ByEffort kVp9Speeds{5, 5, 4, 3, 2, 2, 1, 1, 0, 0};
constexpr ByEffort kNvencPresets{1, 2, 3, 4, 4, 5, 6, 7, 7, 7};

// These give about x264's PSNR on aerial footage, each encoder at the default preset.
constexpr double kX265CrfScale = 1.08;

/// On the scale of 0 to 63 that AV1's and VP9's encoders share.
double av1_crf(double crf) {
  if (crf <= 18) return std::lerp(0, 23, crf / 18);
  if (crf <= 28) return std::lerp(23, 55, (crf - 18) / 10);
  return std::lerp(55, 63, (crf - 28) / (kWorstCrf - 28));
}

using QuantizationTable = std::array<std::uint16_t, 64>;

// ITU-T T.81, tables K.1 and K.2.
// clang-format off
constexpr QuantizationTable kLumaSteps{
    16, 11, 10, 16,  24,  40,  51,  61,
    12, 12, 14, 19,  26,  58,  60,  55,
    14, 13, 16, 24,  40,  57,  69,  56,
    14, 17, 22, 29,  51,  87,  80,  62,
    18, 22, 37, 56,  68, 109, 103,  77,
    24, 35, 55, 64,  81, 104, 113,  92,
    49, 64, 78, 87, 103, 121, 120, 101,
    72, 92, 95, 98, 112, 100, 103,  99};
constexpr QuantizationTable kChromaSteps{
    17, 18, 24, 47, 99, 99, 99, 99,
    18, 21, 26, 66, 99, 99, 99, 99,
    24, 26, 56, 99, 99, 99, 99, 99,
    47, 66, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99,
    99, 99, 99, 99, 99, 99, 99, 99};
// clang-format on

/// In memory that a codec context can own.
std::uint16_t* scaled_table(QuantizationTable steps, int quality) {
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  for (std::uint16_t& step : steps) step = std::clamp((step * percent + 50) / 100, 1, 255);
  void* copy = av_memdup(steps.data(), sizeof(steps));
  if (copy == nullptr) throw std::bad_alloc();
  return static_cast<std::uint16_t*>(copy);
}

/// Each method sets up one encoder, or one family of them.
class Tuner {
 public:
  Tuner(AVCodecContext& context, const EncoderRequest& request)
      : context_(context), request_(request), effort_(preset_effort(request.settings)) {
    const EncodeSettings& settings = request.settings;
    context_.thread_count = request.threads;
    // FFmpeg's own encoders would hold a frame for each thread.
    if (request.low_delay) context_.thread_type = FF_THREAD_SLICE;
    if (settings.gop) context_.gop_size = *settings.gop;
    if (!has_rate_control(context.codec_id)) return;
    context_.bit_rate = 0;
    if (settings.bitrate && !settings.crf) {
      context_.bit_rate = *settings.bitrate;
      return;
    }
    crf_ = settings.crf.value_or(kDefaultCrf);
    if (settings.bitrate) {
      context_.rc_max_rate = *settings.bitrate;
      context_.rc_buffer_size = std::min<std::int64_t>(*settings.bitrate, INT_MAX / 2) * 2;
    }
  }

  void x264() {
    set("preset", kSpeedPresets[effort_]);
    if (crf_) set("crf", *crf_);
    // Frame threads wait on each other, so x264 itself runs three for every two cores.
    context_.thread_count = has_whole_machine() ? 0 : request_.threads * 3 / 2;
    std::string parameters;
    if (request_.low_delay) {
      context_.thread_count = request_.threads;
      // This is `tune=zerolatency`, which a `tune` among the user's options would replace.
      parameters = "bframes=0:rc-lookahead=0:sync-lookahead=0:mbtree=0:force-cfr=1:";
      even_out_rate();
    }
    if (const auto display = mastering_display())
      parameters += "mastering-display=" + *display + ":";
    if (const auto light = light_level()) parameters += "cll=" + *light;
    if (!parameters.empty()) set("x264-params", parameters);
  }

  void x265() {
    set("preset", kSpeedPresets[effort_]);
    if (crf_) set("crf", std::min(*crf_ * kX265CrfScale, kWorstCrf));
    context_.thread_count = 0;  // frames in flight, which x265 derives from its pool
    std::string parameters = "log-level=none";
    if (!has_whole_machine()) parameters += fmt::format(":pools={}", request_.threads);
    if (crf_ == 0) parameters += ":lossless=1";
    if (request_.low_delay) {
      parameters += ":bframes=0:b-adapt=0:rc-lookahead=0:scenecut=0:cutree=0:frame-threads=1";
      parameters += ":open-gop=0";
      even_out_rate();
    }
    if (const auto display = mastering_display()) parameters += ":master-display=" + *display;
    if (const auto light = light_level()) parameters += ":max-cll=" + *light;
    set("x265-params", parameters);
  }

  void svt_av1() {
    set("preset", kSvtPresets[effort_]);
    if (crf_) set("crf", av1_quantizer(63));
    std::vector<std::string> parameters;
    if (!has_whole_machine()) parameters.push_back(fmt::format("lp={}", request_.threads));
    if (request_.low_delay) parameters.emplace_back(crf_ ? "pred-struct=1" : "pred-struct=1:rc=2");
    if (!parameters.empty()) set("svtav1-params", text::join(parameters, ":"));
  }

  /// libaom and libvpx, which take a bit rate beside a quality as its cap.
  void aom_or_vpx(const ByEffort& speeds) {
    set("cpu-used", speeds[effort_]);
    set("row-mt", 1);
    if (request_.low_delay) {
      set("lag-in-frames", 0);
      set(context_.codec_id == AV_CODEC_ID_AV1 ? "usage" : "deadline", "realtime");
    }
    if (!crf_) return;
    set("crf", av1_quantizer(63));
    context_.bit_rate = context_.rc_max_rate;
  }

  void rav1e() {
    set("speed", std::min(kSvtPresets[effort_], 10));
    if (crf_) set("qp", av1_quantizer(255));
    if (request_.low_delay) set("rav1e-params", "low_latency=true:rdo_lookahead_frames=1");
  }

  void nvenc() {
    set("preset", fmt::format("p{}", kNvencPresets[effort_]));
    set("rc", "vbr");
    if (request_.low_delay) {
      set("tune", "ll");
      set("zerolatency", 1);
      set("delay", 0);
      context_.max_b_frames = 0;
      even_out_rate();
    }
    // FFmpeg 5.1 moves each dts back by the B-frames times the time base's numerator.
    context_.time_base = {1, std::max<int>(1, std::lround(av_q2d(context_.framerate)))};
    // FFmpeg's default is Main, which lacks the 8x8 transform. It chooses any higher one itself.
    if (context_.codec_id == AV_CODEC_ID_H264 && request_.format.depth == 8) set("profile", "high");
    if (!has_option("level") && !has_option("maxrate") && !has_option("b")) set_nvenc_limits();
    if (!crf_) return;
    // 0 would mean automatic, and FFmpeg 6.0 stops short of AV1's 63.
    const double worst = av_opt_find(context_.priv_data, "cq", nullptr, 0, 0)->max;
    const bool is_av1 = context_.codec_id == AV_CODEC_ID_AV1;
    set("cq", std::clamp(is_av1 ? av1_quantizer(63) : *crf_, 1.0, worst));
  }

  void mjpeg() {
    set("huffman", "default");  // optimal tables take a second pass, for a few percent
    // FFmpeg's own tables are MPEG's. These are libjpeg's and nvJPEG's, so that `quality` means the
    // same everywhere.
    constexpr int kUnscaled = 8;  // the quantizer at which FFmpeg uses the tables as they are
    set_fixed_quantizer(kUnscaled);
    context_.intra_matrix = scaled_table(kLumaSteps, jpeg_quality(request_.settings));
    context_.chroma_intra_matrix = scaled_table(kChromaSteps, jpeg_quality(request_.settings));
  }

  void prores() {
    constexpr int kHq = 3;
    constexpr int k4444 = 4;
    set("profile", request_.format.chroma_shift_x == 0 ? k4444 : kHq);
  }

  void ffv1() {
    context_.gop_size = 1;
    // Version 3 has checksums and slices, which are its only parallelism, but needs room for them.
    if (std::min(context_.width, context_.height) < 64) return;
    context_.level = 3;
    context_.slices = std::min(context_.width, context_.height) < 720 ? 4 : 16;
  }

  void png() {
    context_.compression_level = 3;
    set("pred", "paeth");
  }

  void tiff() { set("compression_algo", "deflate"); }

  void other() {
    if (!crf_) return;
    if (av_opt_find(&context_, "crf", nullptr, 0, AV_OPT_SEARCH_CHILDREN) != nullptr) {
      set("crf", *crf_);
    } else {  // H.264's step doubles every 6, and its 18 is about an MPEG quantizer of 2
      set_fixed_quantizer(std::clamp<int>(std::lround(std::exp2((*crf_ - 12) / 6)), 1, 31));
    }
  }

 private:
  template <typename T>
  void set(const char* name, const T& value) {
    void* owner = context_.priv_data != nullptr &&
                          av_opt_find(context_.priv_data, name, nullptr, 0, 0) != nullptr
                      ? context_.priv_data
                      : &context_;
    av::check(av_opt_set(owner, name, fmt::format("{}", value).c_str(), 0),
              fmt::format("set {} of {} to {}", name, context_.codec->name, value));
  }

  /// Left to itself, the driver takes the lowest level for the frame's size, and holds any `cq` to
  /// that level's rate, which is about 25 Mbit/s for 4K HEVC. It ignores a tier that has no level.
  void set_nvenc_limits() {
    constexpr double kLeastCeiling = 20'000;  // small frames need more bits for each sample
    constexpr int kBlock = 32;
    const int width = round_up(context_.width, kBlock);
    const int height = round_up(context_.height, kBlock);
    const double rate = av_q2d(context_.framerate);
    const std::optional<std::int64_t> bitrate = request_.settings.bitrate;
    const double kilobits =
        bitrate ? static_cast<double>(*bitrate) / 1000
                : std::max(guessed_kilobits(rate * width * height, *crf_), kLeastCeiling);

    double ceiling = std::min(2 * kilobits, kMostGuessedKilobits);
    if (context_.codec_id != AV_CODEC_ID_H264) {
      using Levels = std::span<const LevelLimits>;
      const LevelLimits& level =
          lowest_level(context_.codec_id == AV_CODEC_ID_AV1 ? Levels(kAv1Levels) : kHevcLevels,
                       width, height, rate, kilobits);
      const bool is_high_tier = kilobits > level.main_kilobits_per_second;
      set("level", level.idc);
      set("tier", is_high_tier ? 1 : 0);
      ceiling = is_high_tier ? level.high_kilobits_per_second : level.main_kilobits_per_second;
    }
    // The user's tier may allow less, and then the driver takes that tier's own limit.
    if (!bitrate && !has_option("tier")) context_.rc_max_rate = std::llround(1000 * ceiling);
  }

  /// A live link carries the rate, and not much more for a while, so an average is a ceiling too.
  void even_out_rate() {
    if (context_.bit_rate == 0) return;
    context_.rc_max_rate = context_.bit_rate;
    context_.rc_buffer_size = static_cast<int>(std::min<std::int64_t>(context_.bit_rate, INT_MAX));
  }

  void set_fixed_quantizer(int quantizer) {
    context_.flags |= AV_CODEC_FLAG_QSCALE;
    context_.global_quality = quantizer * FF_QP2LAMBDA;
    context_.qmin = context_.qmax = quantizer;
  }

  bool has_option(const char* name) const { return request_.settings.options.contains(name); }

  bool has_whole_machine() const { return request_.threads >= available_cores(); }

  int av1_quantizer(int worst) const {
    return std::max<int>(1, std::lround(av1_crf(*crf_) / 63 * worst));
  }

  /// In the notation that x264 and x265 share.
  std::optional<std::string> mastering_display() const {
    const auto& display = request_.hdr.display;
    if (!display || display->has_primaries == 0 || display->has_luminance == 0) return std::nullopt;
    const MasteringDisplayCodes codes(*display);
    const auto& xy = codes.coordinates;
    return fmt::format("G({},{})B({},{})R({},{})WP({},{})L({},{})", xy[0], xy[1], xy[2], xy[3],
                       xy[4], xy[5], xy[6], xy[7], codes.most_luminance, codes.least_luminance);
  }

  std::optional<std::string> light_level() const {
    const auto& light = request_.hdr.light;
    if (!light) return std::nullopt;
    return fmt::format("{},{}", light->MaxCLL, light->MaxFALL);
  }

  AVCodecContext& context_;
  const EncoderRequest& request_;
  int effort_;
  std::optional<double> crf_;  ///< empty if a bit rate governs, or the codec has no rate control
};

/// `value`, after what framepipe has put in the same list of `key=value` pairs.
std::string after_own_parameters(AVCodecContext& context, const std::string& name,
                                 const std::string& value) {
  std::uint8_t* text = nullptr;
  if (av_opt_get(&context, name.c_str(), AV_OPT_SEARCH_CHILDREN, &text) < 0) return value;
  const std::unique_ptr<std::uint8_t, decltype(&av_free)> owner(text, av_free);
  if (text == nullptr || *text == 0) return value;
  return fmt::format("{}:{}", reinterpret_cast<const char*>(text), value);
}

}  // namespace

int preset_effort(const EncodeSettings& settings) {
  const std::string name = text::lower_case(settings.preset.value_or("veryfast"));
  const auto* preset = std::find(kSpeedPresets.begin(), kSpeedPresets.end(), name);
  if (preset != kSpeedPresets.end()) return static_cast<int>(preset - kSpeedPresets.begin());
  throw UsageError(
      fmt::format("unknown preset '{}'; use one of {}", name, text::join(kSpeedPresets)));
}

bool has_rate_control(AVCodecID codec) {
  const bool is_lossy = (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_LOSSY) != 0;
  return is_lossy && codec != AV_CODEC_ID_MJPEG && codec != AV_CODEC_ID_PRORES;
}

bool has_only_key_frames(AVCodecID codec) {
  const bool is_intra = (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
  return is_intra || codec == AV_CODEC_ID_FFV1;
}

void tune(AVCodecContext& context, const EncoderRequest& request) {
  Tuner tuner(context, request);
  const std::string_view name = context.codec->name;
  if (name.starts_with("libx264")) return tuner.x264();
  if (name == "libx265") return tuner.x265();
  if (name == "libsvtav1") return tuner.svt_av1();
  if (name == "libaom-av1") return tuner.aom_or_vpx(kAomSpeeds);
  if (name == "libvpx-vp9") return tuner.aom_or_vpx(kVp9Speeds);
  if (name == "librav1e") return tuner.rav1e();
  if (name.ends_with("_nvenc")) return tuner.nvenc();
  if (name == "mjpeg") return tuner.mjpeg();
  if (name.starts_with("prores")) return tuner.prores();
  if (name == "ffv1") return tuner.ffv1();
  if (name == "png") return tuner.png();
  if (name == "tiff") return tuner.tiff();
  tuner.other();
}

void apply_user_options(AVCodecContext& context,
                        const std::map<std::string, std::string>& options) {
  for (const auto& [name, value] : options) {
    const std::string text =
        name.ends_with("-params") ? after_own_parameters(context, name, value) : value;
    const int status = av_opt_set(&context, name.c_str(), text.c_str(), AV_OPT_SEARCH_CHILDREN);
    if (status >= 0) continue;
    throw UsageError(fmt::format("{0} {1}; `ffmpeg -h encoder={0}` lists what it takes",
                                 context.codec->name,
                                 status == AVERROR_OPTION_NOT_FOUND
                                     ? fmt::format("has no option '{}'", name)
                                     : fmt::format("refuses '{}' for its option {}", value, name)));
  }
}

}  // namespace framepipe::encode
