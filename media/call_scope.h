#pragma once

#include <clocale>
#include <functional>
#include <string>
#include <string_view>

struct AVCodecContext;

namespace framepipe::av {

/// Keeps this thread's calls to FFmpeg apart from the rest of the process, which may be another
/// program's. While it lives:
///
/// - FFmpeg's messages go to the debug log. Those from outside any scope go to FFmpeg's default
///   callback, as they would without framepipe.
/// - The locale is C's, as FFmpeg reads and writes options and tags with `strtod` and `printf`.
///
/// Every entry to decode/ and encode/ that calls FFmpeg has one, as has each of their threads.
class CallScope {
 public:
  /// `logged_error` listens only to `speaker`, an FFmpeg context, or to all if that is null.
  explicit CallScope(const void* speaker = nullptr);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  /// The first error that FFmpeg logged while this was the innermost scope; else empty. It is often
  /// the only place where FFmpeg names a cause, and for some damage the only sign.
  const std::string& logged_error() const { return error_; }

  /// Keeps messages out of the debug log: all, or those for whose speaker `is_noise` is true. It is
  /// for complaints that we provoke, which say nothing about the input.
  void mute(std::function<bool(const void* speaker)> is_noise = [](const void*) { return true; });

  void hear(const void* speaker, bool is_error, std::string_view text);

 private:
  const void* speaker_;
  CallScope* outer_;
  locale_t outer_locale_;
  std::string error_;
  std::function<bool(const void*)> is_noise_;
};

/// Sends a codec's messages to the debug log from any thread, since its own threads have no scope.
void claim_messages(AVCodecContext& codec);

}  // namespace framepipe::av
