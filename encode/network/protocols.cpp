#include "encode/network/protocols.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "core/address.h"
#include "framepipe/error.h"
#include "media/ffmpeg.h"

namespace framepipe::encode {
namespace {

bool has_protocol(std::string_view name) {
  void* position = nullptr;
  while (const char* known = avio_enum_protocols(&position, 1))
    if (known == name) return true;
  return false;
}

}  // namespace

bool is_output_address(const std::filesystem::path& path) {
  return std::find(kOutputSchemes.begin(), kOutputSchemes.end(), address_scheme(path.native())) !=
         kOutputSchemes.end();
}

void check_output_address(std::string_view address) {
  const std::string_view scheme = address_scheme(address);
  // RTSP is a muxer, which runs over one of these.
  if (!has_protocol(scheme == "rtsp" ? "tcp" : scheme == "rtsps" ? "tls" : scheme))
    throw UsageError(fmt::format("this FFmpeg was built without {}", scheme));

  constexpr int kHighestPort = 65535;
  std::array<char, 256> host{};
  int port = -1;
  av_url_split(nullptr, 0, nullptr, 0, host.data(), host.size(), &port, nullptr, 0,
               std::string(address).c_str());
  const bool has_usual_port = scheme.starts_with("rtmp") || scheme.starts_with("rtsp");
  const bool may_listen = scheme == "tcp" || scheme == "srt";
  if ((host.front() == 0 && !may_listen) || port > kHighestPort ||
      (port < 1 && !(has_usual_port && port < 0))) {
    throw UsageError(fmt::format("{} needs a host and a port from 1 to {}, as in {}://HOST:PORT",
                                 shown_name(address), kHighestPort, scheme));
  }
}

}  // namespace framepipe::encode
