#include "decode/demux/container_reader.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <new>
#include <utility>

#include "core/address.h"
#include "core/text.h"
#include "decode/limits.h"
#include "decode/live/datagram_source.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// These are demuxers that make their own connections, and not streams of bytes.
bool is_session_address(std::string_view address) {
  return is_one_of(address_scheme(address), {"rtsp", "rtsps", "rtp"});
}

std::string_view first_name(const AVInputFormat& format) {
  const std::string_view names = format.name;
  return names.substr(0, names.find(','));
}

/// All that FFmpeg is told of a file's name: the extension, which helps to tell its format.
std::string harmless_name(const std::string& path) {
  std::string extension = text::lower_extension(path);
  std::erase_if(extension, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return "input." + extension;
}

const AVInputFormat& recognize(AVIOContext& io, const std::string& name) {
  const AVInputFormat* format = nullptr;
  const int status = av_probe_input_buffer2(&io, &format, name.c_str(), nullptr, 0, 0);
  if (status < 0 && status != AVERROR_INVALIDDATA) throw Error(av::error_text(status));
  // FFmpeg would draw a text file as a terminal's screen.
  if (status < 0 || first_name(*format) == "tty")
    throw Error("it is not a video or an image in any known format");
  if (is_one_of(first_name(*format), {"concat", "dash", "hls", "imf", "sdp"})) {
    throw Error(
        "it is a playlist, and framepipe opens only the files and addresses that it is given");
  }
  return *format;
}

}  // namespace

bool is_network_address(const std::string& path) {
  std::error_code ignored;
  return (is_session_address(path) ||
          is_one_of(address_scheme(path),
                    {"http", "https", "rtmp", "rtmps", "srt", "tcp", "udp"})) &&
         !std::filesystem::exists(path, ignored);
}

ContainerReader::ContainerReader(const std::string& path, std::stop_token stop,
                                 const WatcherChoice& choose, double patience, bool may_be_live)
    : interrupt_(std::move(stop)), may_be_live_(may_be_live) {
  try {
    read_header(path, choose, patience);
  } catch (const Error&) {
    if (interrupt_.has_expired()) throw Error("no video came before the idle_timeout");
    throw;
  }
  interrupt_.allow(av::Interrupt::kNoLimit);
}

void ContainerReader::read_header(const std::string& path, const WatcherChoice& choose,
                                  double patience) {
  const bool is_remote = is_network_address(path);
  if (is_remote) remember_secrets(path);
  interrupt_.allow(patience);
  const bool is_session = is_remote && is_session_address(path);
  const std::string name = is_session ? path : harmless_name(path);

  const AVInputFormat* format = nullptr;
  if (!is_session) {
    bytes_ = !is_remote                ? open_local(path, interrupt_)
             : path.starts_with("udp") ? open_datagrams(path, interrupt_)
                                       : open_address(path, interrupt_);
    is_download_ = is_remote && path.starts_with("http") && avio_size(&bytes_->io()) > 0;
    if (!is_remote && bytes_->io().seekable != 0) size_at_opening_ = avio_size(&bytes_->io());
    // A sender that has just come gets as long again, and a file never keeps its reader waiting.
    if (is_file()) patience = av::Interrupt::kNoLimit;
    interrupt_.allow(patience);
    format = &recognize(bytes_->io(), name);
    interrupt_.allow(patience);
    const bool is_image = first_name(*format) == "image2" || first_name(*format).ends_with("_pipe");
    holds_images_ = is_image && av_match_ext(name.c_str(), "mjpeg,mjpg") == 0;
    is_image_file_ = holds_images_ && !is_remote && path != "-" && bytes_->io().seekable != 0;
    if (first_name(*format) == "mpegts") {
      transport_ = std::make_unique<TransportMonitor>();
      bytes_ = watch(std::move(bytes_), std::bind_front(&TransportMonitor::see, transport_.get()));
    }
    if (auto watcher = choose ? choose(first_name(*format), bytes_->io().seekable != 0) : nullptr)
      bytes_ = watch(std::move(bytes_), std::move(watcher));
  }

  const av::CallScope scope;
  const int status = open(name, format, context_);
  if (status >= 0) return;
  if (scope.logged_error() == "moov atom not found") {
    throw Error(
        "the recording was never finished: it has no index (moov), as when a camera loses power "
        "or a copy is cut short");
  }
  throw Error(explain_failure(scope.logged_error(), av::error_text(status)));
}

int ContainerReader::open(const std::string& name, const AVInputFormat* format, Context& opened) {
  av::Dictionary options;
  options.set("protocol_whitelist", bytes_ ? "none" : "rtp,tcp,tls,udp");
  if (!bytes_) options.set("buffer_size", std::to_string(kSocketBufferBytes));
  AVFormatContext* context = avformat_alloc_context();
  if (context == nullptr) throw std::bad_alloc();
  context->interrupt_callback = interrupt_.callback();
  // FFmpeg holds every track back while it guesses at one, which for sparse data takes minutes.
  if (may_be_live_ && !is_file() && !is_download_) context->max_probe_packets = 1;
  if (bytes_) context->pb = &bytes_->io();
  // FFmpeg takes any time a minute before the first for a wrap. The ClockMender can tell better.
  if (transport_) context->correct_ts_overflow = 0;
  const int status = avformat_open_input(&context, name.c_str(), format, options.address());
  if (status >= 0) opened.reset(context);
  return status;
}

int ContainerReader::open_again(Context& again) {
  const std::int64_t position = avio_seek(&bytes_->io(), 0, SEEK_SET);
  return position < 0 ? static_cast<int>(position) : open(context_->url, context_->iformat, again);
}

void ContainerReader::close() {
  context_.reset();
  bytes_.reset();
}

bool ContainerReader::is(std::string_view name) const {
  return first_name(*context_->iformat) == name;
}

}  // namespace framepipe::decode
