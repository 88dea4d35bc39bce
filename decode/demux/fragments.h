#pragma once

#include <cstdint>
#include <map>

#include "decode/demux/container_reader.h"
#include "decode/inventory/file_bytes.h"

namespace framepipe::decode {

/// Fragments are in no index, so only the size that the last one claims shows a cut.
bool ends_inside_fragment(const FileBytes& file);

/// Reads an MP4 file to its present end. FFmpeg lists a file's fragments as it opens it, and would
/// take the last of those for the end of one that is still growing.
class FragmentFollower {
 public:
  explicit FragmentFollower(ContainerReader& container);

  /// As `av_read_frame`.
  int read(AVPacket& packet);

  /// If so, the container's own context is no longer the one that is read.
  bool has_reopened() const { return reopened_ != nullptr; }

  /// Call at the end.
  bool ends_inside_fragment() const;

 private:
  AVFormatContext& context() const { return reopened_ ? *reopened_ : container_.context(); }
  int reopen();

  ContainerReader& container_;
  ContainerReader::Context reopened_;
  std::int64_t listed_bytes_;             ///< the file's size when its fragments were listed
  std::map<int, std::int64_t> last_dts_;  ///< by stream
  std::map<int, std::int64_t> given_before_;
};

}  // namespace framepipe::decode
