#include "media/ffmpeg.h"

#include <array>
#include <cstdarg>
#include <mutex>
#include <new>
#include <utility>

#include "core/log.h"
#include "framepipe/error.h"

namespace framepipe::av {
namespace {

template <typename T>
std::unique_ptr<T, Deleter> own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Deleter>(allocated);
}

thread_local LoggedError* listener = nullptr;

void forward_message(void* context, int level, const char* format, va_list arguments) {
  const bool is_awaited = listener != nullptr && level <= AV_LOG_ERROR;
  if (level > AV_LOG_WARNING || !(is_awaited || log::enabled(log::Level::kDebug))) return;
  std::array<char, 1024> line{};
  int with_prefix = 0;  // it holds an address, which means nothing to users
  av_log_format_line2(context, level, format, arguments, line.data(), line.size(), &with_prefix);
  std::string_view text = line.data();
  while (text.ends_with('\n')) text.remove_suffix(1);
  if (is_awaited) listener->hear(context, text);
  log::debug("ffmpeg: {}", text);
}

}  // namespace

void Dictionary::set(const std::string& key, const std::string& value) {
  check(av_dict_set(&entries_, key.c_str(), value.c_str(), 0), "set an option");
}

LoggedError::LoggedError(const void* speaker)
    : speaker_(speaker), outer_(std::exchange(listener, this)) {}

LoggedError::~LoggedError() { listener = outer_; }

void LoggedError::hear(const void* speaker, std::string_view text) {
  if (text_.empty() && (speaker_ == nullptr || speaker == speaker_)) text_ = text;
}

Frame make_frame() { return own(av_frame_alloc()); }

Packet make_packet() { return own(av_packet_alloc()); }

Packet clone(const AVPacket& packet) { return own(av_packet_clone(&packet)); }

CodecParameters clone(const AVCodecParameters& parameters) {
  CodecParameters copy = own(avcodec_parameters_alloc());
  check(avcodec_parameters_copy(copy.get(), &parameters), "describe a stream");
  return copy;
}

CodecContext make_codec_context(const AVCodec* codec) { return own(avcodec_alloc_context3(codec)); }

std::string error_text(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

int check(int status, std::string_view action) {
  if (status < 0) throw Error(fmt::format("could not {}: {}", action, error_text(status)));
  return status;
}

void capture_log() {
  static std::once_flag once;
  std::call_once(once, [] { av_log_set_callback(forward_message); });
}

}  // namespace framepipe::av
