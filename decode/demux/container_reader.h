#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "decode/demux/byte_source.h"
#include "decode/demux/transport_monitor.h"
#include "media/interrupt.h"

namespace framepipe::decode {

/// True for `rtsp://...` and the like, unless a file has that name.
bool is_network_address(const std::string& path);

/// One file, pipe or address, with its header read. FFmpeg is not allowed to open any other on its
/// behalf, as it would for a playlist.
class ContainerReader {
 public:
  struct Close {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  };
  using Context = std::unique_ptr<AVFormatContext, Close>;

  /// Gives a watcher, or none, for the bytes of a format that `is` would know by that name.
  using WatcherChoice = std::function<ByteWatcher(std::string_view format, bool can_seek)>;

  /// Throws an Error that gives the cause, without the path. It waits for a sender for `patience`
  /// seconds at most. With `may_be_live`, any input but a file or a download is read as a feed.
  ContainerReader(const std::string& path, std::stop_token stop, const WatcherChoice& choose = {},
                  double patience = av::Interrupt::kNoLimit, bool may_be_live = false);
  ContainerReader(const ContainerReader&) = delete;
  ContainerReader& operator=(const ContainerReader&) = delete;

  AVFormatContext& context() const { return *context_; }

  /// Limits the time that reading may wait.
  av::Interrupt& interrupt() { return interrupt_; }

  /// Frees the connection or the port. The context goes with it.
  void close();

  /// Whether the first of FFmpeg's names for this format is `name`, such as `mov` or `mpegts`.
  bool is(std::string_view name) const;

  /// True for an image file, and for images that come through a pipe or from an address.
  bool holds_images() const { return holds_images_; }
  bool is_image_file() const { return is_image_file_; }

  /// Null unless this is a transport stream.
  TransportMonitor* transport() const { return transport_.get(); }

  /// True if it is a regular file, as opposed to a pipe, a device or an address.
  bool is_file() const { return size_at_opening_ > 0; }
  /// True if a web server has given its size, which a feed does not have.
  bool is_download() const { return is_download_; }
  std::int64_t size_at_opening() const { return size_at_opening_; }
  bool has_grown() const { return is_file() && avio_size(&bytes_->io()) > size_at_opening_; }

  /// Reads a file's header once more, into `again`, and returns FFmpeg's status. From then on only
  /// `again` may be read from. A failure leaves it as it was.
  int open_again(Context& again);

 private:
  void read_header(const std::string& path, const WatcherChoice& choose, double patience);
  int open(const std::string& name, const AVInputFormat* format, Context& opened);

  av::Interrupt interrupt_;
  std::unique_ptr<TransportMonitor> transport_;
  std::unique_ptr<ByteSource> bytes_;
  Context context_;
  std::int64_t size_at_opening_ = 0;
  bool may_be_live_;
  bool is_download_ = false;
  bool holds_images_ = false;
  bool is_image_file_ = false;
};

}  // namespace framepipe::decode
