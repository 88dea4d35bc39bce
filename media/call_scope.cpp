#include "media/call_scope.h"

#include <array>
#include <cstdarg>
#include <mutex>
#include <utility>

#include "core/address.h"
#include "core/log.h"
#include "media/ffmpeg.h"

namespace framepipe::av {
namespace {

/// Added to the level of a claimed codec's messages. FFmpeg's levels and tints lie below it.
constexpr int kClaimedLevels = 1 << 16;

thread_local CallScope* innermost_scope = nullptr;

void route_message(void* speaker, int level, const char* format, va_list arguments) {
  CallScope* const scope = innermost_scope;
  if (scope == nullptr && level < kClaimedLevels)
    return av_log_default_callback(speaker, level, format, arguments);

  level %= kClaimedLevels;
  const bool is_awaited = scope != nullptr && level <= AV_LOG_ERROR;
  if (level > AV_LOG_WARNING || !(is_awaited || log::enabled(log::Level::kDebug))) return;
  std::array<char, 1024> line{};
  int with_prefix = 0;  // it holds an address, which means nothing to users
  av_log_format_line2(speaker, level, format, arguments, line.data(), line.size(), &with_prefix);
  std::string text = without_secrets(line.data());
  while (text.ends_with('\n')) text.pop_back();
  // H.264 says so when told to forget a frame that it never had, as after a start in an open GOP.
  // Its threads cannot be muted for a while, and a frame that is really missed draws other words.
  if (text == "mmco: unref short failure") return;
  if (scope != nullptr) return scope->hear(speaker, is_awaited, text);
  log::debug("ffmpeg: {}", text);
}

/// Only once, so that a callback that the program sets later stays.
void route_messages() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, route_message);
}

locale_t c_locale() {
  static const locale_t kLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  return kLocale;
}

}  // namespace

CallScope::CallScope(const void* speaker)
    : speaker_(speaker),
      outer_(std::exchange(innermost_scope, this)),
      outer_locale_(uselocale(c_locale())) {
  route_messages();
}

CallScope::~CallScope() {
  uselocale(outer_locale_);
  innermost_scope = outer_;
}

void CallScope::mute(std::function<bool(const void* speaker)> is_noise) {
  is_noise_ = std::move(is_noise);
}

void CallScope::hear(const void* speaker, bool is_error, std::string_view text) {
  if (is_error && error_.empty() && (speaker_ == nullptr || speaker == speaker_)) error_ = text;
  if (!is_noise_ || !is_noise_(speaker)) log::debug("ffmpeg: {}", text);
}

void claim_messages(AVCodecContext& codec) {
  route_messages();
  codec.log_level_offset = kClaimedLevels;
}

}  // namespace framepipe::av
