#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "decode/demux/byte_source.h"
#include "decode/inventory/findings.h"
#include "decode/inventory/matroska_survey.h"
#include "decode/inventory/movie_survey.h"
#include "decode/inventory/transport_watcher.h"
#include "media/recording.h"

namespace framepipe::decode {

/// Accounts for what an input holds and FFmpeg passes over in silence. Whatever is not known to
/// belong to the old coding is either handed to the outputs (media/native_parts.h) or named.
///
/// It watches the bytes as the container is opened, takes stock once the header is read, and then
/// sees each packet.
class Inventory {
 public:
  /// Empty unless it needs the bytes on their way to FFmpeg, which for a pipe is the only chance.
  ByteWatcher watcher_for(std::string_view format, bool can_seek);

  /// Reads the container's own structure, and leaves the input where it was.
  void take_stock(AVFormatContext& context, bool is_trimmed);

  /// Takes each packet that is read, and puts back what FFmpeg has taken off it.
  void inspect(AVPacket& packet, const AVFormatContext& context, const AVStream& video);

  /// Adds to a recording that has the tracks of `context`.
  void describe(const AVFormatContext& context, media::Recording& recording);

 private:
  enum class Family { kOther, kQuickTime, kMatroska, kTransportStream };

  void describe_movie(const AVFormatContext& context, media::Recording& recording);
  void read_first_samples(AVFormatContext& context, const FileBytes& file);
  void compare_counts(const MatroskaCounts& listed, const AVFormatContext& context);

  Family family_ = Family::kOther;
  std::optional<std::string> head_;  ///< of a pipe, until stock is taken
  std::optional<MovieSurvey> movie_;
  TransportWatcher transport_;
  std::optional<int> tracks_described_;
  std::shared_ptr<Findings> findings_ = std::make_shared<Findings>();
};

}  // namespace framepipe::decode
