#include "media/packet_spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <system_error>

#include "core/log.h"
#include "framepipe/error.h"

namespace framepipe::media {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

/// With what the allocator, the padding and the reference count add, which is most of a small one.
std::size_t bytes_in_memory(const AVPacket& packet) { return packet.size + std::size_t{400}; }

// A stored packet is its header and its bytes, and then a header and bytes for each side datum.
struct StoredPacket {
  std::int64_t pts, dts, duration;
  int size, stream_index, flags, side_data_count;
};

struct StoredSideData {
  std::size_t type, size;
};

void put_bytes(std::string& block, const void* bytes, std::size_t size) {
  if (size > 0) block.append(static_cast<const char*>(bytes), size);
}

void take_bytes(std::string_view& block, void* bytes, std::size_t size) {
  block.remove_prefix(block.copy(static_cast<char*>(bytes), size));
}

void store(const AVPacket& packet, std::string& block) {
  const StoredPacket header{packet.pts,          packet.dts,   packet.duration,       packet.size,
                            packet.stream_index, packet.flags, packet.side_data_elems};
  put_bytes(block, &header, sizeof header);
  put_bytes(block, packet.data, packet.size);
  for (const AVPacketSideData& entry : std::span(packet.side_data, packet.side_data_elems)) {
    const StoredSideData side{entry.type, entry.size};
    put_bytes(block, &side, sizeof side);
    put_bytes(block, entry.data, entry.size);
  }
}

av::Packet restore(std::string_view& block) {
  StoredPacket header{};
  take_bytes(block, &header, sizeof header);
  av::Packet packet = av::make_packet();
  av::check(av_new_packet(packet.get(), header.size), "read a packet back");
  take_bytes(block, packet->data, header.size);
  packet->pts = header.pts;
  packet->dts = header.dts;
  packet->duration = header.duration;
  packet->stream_index = header.stream_index;
  packet->flags = header.flags;
  for (int entry = 0; entry < header.side_data_count; ++entry) {
    StoredSideData side{};
    take_bytes(block, &side, sizeof side);
    std::uint8_t* bytes = av_packet_new_side_data(
        packet.get(), static_cast<AVPacketSideDataType>(side.type), side.size);
    if (bytes == nullptr) throw std::bad_alloc();
    take_bytes(block, bytes, side.size);
  }
  return packet;
}

}  // namespace

void PacketSpool::push(av::Packet packet) {
  if (head_bytes_ <= most_head_bytes_ && block_sizes_.empty() && tail_.empty()) {
    head_bytes_ += bytes_in_memory(*packet);
    head_.push_back(std::move(packet));
    return;
  }
  store(*packet, tail_);
  if (tail_.size() >= kBlockBytes && open_file()) write_block();
}

av::Packet PacketSpool::pop() {
  av::Packet packet = std::move(head_.front());
  head_.pop_front();
  head_bytes_ -= bytes_in_memory(*packet);
  if (!head_.empty()) return packet;

  const std::string block = block_sizes_.empty() ? std::exchange(tail_, {}) : read_block();
  for (std::string_view rest = block; !rest.empty();)
    head_bytes_ += bytes_in_memory(*head_.emplace_back(restore(rest)));
  return packet;
}

/// A run may have no folder that it can write to, as in a container, and must still work.
bool PacketSpool::open_file() {
  if (std::exchange(has_tried_file_, true)) return file_.is_open();
  std::error_code ignored;
  if (folder_.empty()) folder_ = std::filesystem::temp_directory_path(ignored);  // for fail()
  file_ = open_temporary_file(folder_);
  if (!file_.is_open()) {
    log::warn(
        "no temporary file can be made, so the tracks that wait for the video stay in memory");
  }
  return file_.is_open();
}

void PacketSpool::write_block() {
  for (std::string_view rest = tail_; !rest.empty();) {
    const ssize_t count = pwrite(file_.get(), rest.data(), rest.size(), write_at_);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(errno);
    rest.remove_prefix(count);
    write_at_ += count;
  }
  block_sizes_.push_back(tail_.size());
  tail_.clear();
}

std::string PacketSpool::read_block() {
  std::string block(block_sizes_.front(), '\0');
  for (std::span<char> rest = block; !rest.empty();) {
    const ssize_t count = pread(file_.get(), rest.data(), rest.size(), read_at_);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count < 0 ? errno : EIO);
    rest = rest.subspan(count);
    read_at_ += count;
  }
  block_sizes_.pop_front();
  // Where the file system cannot give the room back now, it does when the file is closed.
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, read_at_ - std::ssize(block),
            std::ssize(block));
  if (block_sizes_.empty()) read_at_ = write_at_ = 0;
  return block;
}

void PacketSpool::fail(int error) const {
  throw Error(fmt::format("could not keep the tracks that wait for the video in {}: {}",
                          folder_.string(), std::strerror(error)));
}

}  // namespace framepipe::media
