#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <utility>

#include "core/file.h"
#include "media/ffmpeg.h"

namespace framepipe::media {

/// A queue of packets that takes little memory however long it grows: past `most_bytes`, they
/// wait in a file that has no name. A failure to write or read that is an Error.
class PacketSpool {
 public:
  explicit PacketSpool(std::size_t most_bytes) : most_head_bytes_(most_bytes) {}

  /// The file is made only when it is needed: in `folder`, or else in the system's temporary one.
  void spill_into(std::filesystem::path folder) { folder_ = std::move(folder); }

  bool empty() const { return head_.empty(); }
  const AVPacket& front() const { return *head_.front(); }

  void push(av::Packet packet);
  av::Packet pop();

 private:
  bool open_file();
  void write_block();
  std::string read_block();
  [[noreturn]] void fail(int error) const;

  // Packets leave from the head. Behind it come the file's blocks, and then the tail.
  std::deque<av::Packet> head_;
  std::size_t head_bytes_ = 0;
  std::size_t most_head_bytes_;
  std::deque<std::size_t> block_sizes_;
  std::string tail_;

  std::filesystem::path folder_;
  Descriptor file_;
  bool has_tried_file_ = false;
  std::int64_t read_at_ = 0;
  std::int64_t write_at_ = 0;
};

}  // namespace framepipe::media
