#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "decode/demux/byte_source.h"

namespace framepipe::decode {

/// True for `rtsp://...` and the like, unless a file has that name.
bool is_network_address(const std::string& path);

/// One file, pipe or address, with its header read. FFmpeg is not allowed to open any other on its
/// behalf, as it would for a playlist.
class ContainerReader {
 public:
  /// Throws an Error that gives the cause, without the path.
  ContainerReader(const std::string& path, std::stop_token stop);
  ContainerReader(const ContainerReader&) = delete;
  ContainerReader& operator=(const ContainerReader&) = delete;

  AVFormatContext& context() const { return *context_; }

  /// Whether the first of FFmpeg's names for this format is `name`, such as `mov` or `mpegts`.
  bool is(std::string_view name) const;
  bool is_image_file() const { return is_image_file_; }

 private:
  struct Close {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  };

  std::stop_token stop_;
  std::unique_ptr<ByteSource> bytes_;
  std::unique_ptr<AVFormatContext, Close> context_;
  bool is_image_file_ = false;
};

}  // namespace framepipe::decode
