#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "decode/demux/byte_source.h"

namespace framepipe::decode {

/// True for `rtsp://...` and the like, unless a file has that name.
bool is_network_address(const std::string& path);

/// One file, pipe or address with its header read. Nothing in it can open anything else.
class ContainerReader {
 public:
  /// Throws an Error that gives the cause, without the path.
  ContainerReader(const std::string& path, std::stop_token stop);
  ContainerReader(const ContainerReader&) = delete;
  ContainerReader& operator=(const ContainerReader&) = delete;

  AVFormatContext& context() const { return *context_; }

  /// `name` is the first of the demuxer's names: `mov`, `mpegts`.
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
