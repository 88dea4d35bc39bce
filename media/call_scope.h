#pragma once

#include <clocale>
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

  void hear_error(const void* speaker, std::string_view text);

 private:
  const void* speaker_;
  CallScope* outer_;
  locale_t outer_locale_;
  std::string error_;
};

/// Sends a codec's messages to the debug log from any thread, since its own threads have no scope.
void claim_messages(AVCodecContext& codec);

}  // namespace framepipe::av
