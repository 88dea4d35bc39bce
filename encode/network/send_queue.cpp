#include "encode/network/send_queue.h"

#include <utility>

namespace framepipe::encode {
namespace {

bool is_key_frame(const AVPacket& packet) {
  return packet.stream_index == 0 && (packet.flags & AV_PKT_FLAG_KEY) != 0;
}

}  // namespace

void SendQueue::push(av::Packet packet, double now) {
  needs_key_ &= !is_key_frame(*packet);
  if (needs_key_) return drop(*packet);
  bytes_ += packet->size;
  items_.push_back({std::move(packet), now});
  while (items_.size() > 1 && (now - items_.front().queued > kMostSeconds || bytes_ > kMostBytes)) {
    drop(*pop());
    skip_to_key_frame();
  }
}

av::Packet SendQueue::pop() {
  av::Packet packet = std::move(items_.front().packet);
  items_.pop_front();
  bytes_ -= packet->size;
  return packet;
}

void SendQueue::skip_to_key_frame() {
  while (!empty() && !is_key_frame(*items_.front().packet)) drop(*pop());
  needs_key_ = empty();
}

}  // namespace framepipe::encode
