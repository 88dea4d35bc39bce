#include "decode/live/datagram_source.h"

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <new>
#include <stop_token>
#include <thread>
#include <vector>

#include "core/stopwatch.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

class DatagramSource final : public ByteSource {
 public:
  DatagramSource(const std::string& address, const av::Interrupt& interrupt)
      : interrupt_(interrupt), io_(av::make_io(kLargestDatagram, this, {.read = read_bytes})) {
    // The address's own options win over these.
    av::Dictionary options;
    options.set("buffer_size", std::to_string(kSocketBufferBytes));
    options.set("fifo_size", "0");
    socket_ = open_address(address, closing_, &options);
    thread_ = std::jthread([this] { receive(); });
  }

  ~DatagramSource() override { stop_.request_stop(); }

  AVIOContext& io() override { return *io_; }

 private:
  static constexpr int kLargestDatagram = 1 << 16;
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;  // more are lost, as on the way

  void receive() {
    const av::CallScope scope;
    int count = 0;
    try {
      std::vector<std::uint8_t> datagram(kLargestDatagram);
      while ((count = avio_read_partial(&socket_->io(), datagram.data(), kLargestDatagram)) >= 0) {
        const std::scoped_lock lock(mutex_);
        if (bytes_.size() < kMostBytes)
          bytes_.insert(bytes_.end(), datagram.begin(), datagram.begin() + count);
        has_changed_.notify_one();
      }
    } catch (const std::bad_alloc&) {
      count = AVERROR(ENOMEM);
    }
    const std::scoped_lock lock(mutex_);
    failure_ = count;
    has_changed_.notify_one();
  }

  static int read_bytes(void* opaque, std::uint8_t* data, int size) {
    constexpr double kStopCheckSeconds = 0.05;
    auto& self = *static_cast<DatagramSource*>(opaque);
    std::unique_lock lock(self.mutex_);
    while (!self.interrupt_.is_due()) {
      if (const auto count = std::min<std::ptrdiff_t>(size, std::ssize(self.bytes_)); count > 0) {
        std::copy(self.bytes_.begin(), self.bytes_.begin() + count, data);
        self.bytes_.erase(self.bytes_.begin(), self.bytes_.begin() + count);
        return static_cast<int>(count);
      }
      if (self.failure_ < 0) return self.failure_;
      self.has_changed_.wait_until(lock, steady_time(steady_seconds() + kStopCheckSeconds));
    }
    return AVERROR_EXIT;
  }

  const av::Interrupt& interrupt_;
  av::Io io_;
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<std::uint8_t> bytes_;
  int failure_ = 0;
  std::stop_source stop_;
  av::Interrupt closing_{stop_.get_token()};
  std::unique_ptr<ByteSource> socket_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<ByteSource> open_datagrams(const std::string& address, av::Interrupt& interrupt) {
  return std::make_unique<DatagramSource>(address, interrupt);
}

}  // namespace framepipe::decode
