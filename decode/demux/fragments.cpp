#include "decode/demux/fragments.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "decode/demux/ticks.h"
#include "media/mp4_box.h"

namespace framepipe::decode {

FragmentFollower::FragmentFollower(ContainerReader& container)
    : container_(container), listed_bytes_(container.size_at_opening()) {}

int FragmentFollower::read(AVPacket& packet) {
  while (true) {
    int status = av_read_frame(&context(), &packet);
    if (status == AVERROR_EOF && avio_size(context().pb) > listed_bytes_) {
      status = reopen();
      if (status >= 0) continue;
    }
    if (status < 0) return status;
    const auto given = given_before_.find(packet.stream_index);
    if (given == given_before_.end() || packet.dts > given->second) {
      last_dts_[packet.stream_index] = packet.dts;
      return status;
    }
    av_packet_unref(&packet);
  }
}

/// Lists the fragments again, and goes back to where the track that is furthest behind had got to.
int FragmentFollower::reopen() {
  listed_bytes_ = avio_size(context().pb);
  if (const int status = container_.open_again(reopened_); status < 0) return status;
  if (reopened_->nb_streams != container_.context().nb_streams) return AVERROR_INPUT_CHANGED;
  given_before_ = last_dts_;
  std::int64_t earliest = kNever;
  for (const auto& [index, dts] : last_dts_) {
    if (dts == AV_NOPTS_VALUE) continue;
    earliest =
        std::min(earliest, rescale(dts, reopened_->streams[index]->time_base, {1, AV_TIME_BASE}));
  }
  // If this fails, the packets that were given are read again and passed over.
  if (earliest > 0 && earliest < kNever)
    av_seek_frame(reopened_.get(), -1, earliest, AVSEEK_FLAG_BACKWARD);
  return 0;
}

bool FragmentFollower::ends_inside_fragment() const {
  FileBytes file = FileBytes::of(*context().pb);
  file.size = listed_bytes_;
  return decode::ends_inside_fragment(file);
}

bool ends_inside_fragment(const FileBytes& file) {
  bool has_fragments = false;
  for (std::int64_t start = 0; start + media::BoxHeader::kShortBytes <= file.size;) {
    const std::optional<media::BoxHeader> box =
        media::parse_box_header(file.read(start, media::BoxHeader::kLongBytes));
    if (!box) return false;
    has_fragments |= box->type == "moof";
    if (std::cmp_greater(box->box_bytes, file.size - start))
      return box->type == "moof" || (has_fragments && box->type == "mdat");
    start += static_cast<std::int64_t>(box->box_bytes);
  }
  return false;
}

}  // namespace framepipe::decode
