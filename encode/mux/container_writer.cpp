#include "encode/mux/container_writer.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>
#include "framepipe/error.h"
#include "media/mp4_box.h"

namespace framepipe::encode {
namespace {

struct Box {
  std::int64_t start = 0;
  std::int64_t body = 0;
  std::int64_t end = 0;
};

/// The boxes of `type` directly inside each of `parents`.
std::vector<Box> child_boxes(OutputFile& file, const std::vector<Box>& parents,
                             std::string_view type) {
  std::vector<Box> children;
  for (const Box& parent : parents) {
    for (std::int64_t start = parent.body; start + media::BoxHeader::kShortBytes <= parent.end;) {
      std::array<std::uint8_t, media::BoxHeader::kLongBytes> bytes{};
      file.seek(start);
      file.read(std::as_writable_bytes(std::span(bytes)));
      const std::optional<media::BoxHeader> box = media::parse_box_header(as_text(bytes));
      if (!box || std::cmp_greater(box->box_bytes, parent.end - start)) break;
      const std::int64_t end = start + static_cast<std::int64_t>(box->box_bytes);
      if (box->type == type) children.push_back({start, start + box->header_bytes, end});
      start = end;
    }
  }
  return children;
}

}  // namespace

FileIo::FileIo(OutputFile& file, bool is_seekable) : file_(file) {
  constexpr int kBufferBytes = 1 << 18;
  context_ =
      av::make_io(kBufferBytes, this, {.write = write, .seek = is_seekable ? seek : nullptr});
}

void FileIo::check(int status, std::string_view action) const {
  if (error_) std::rethrow_exception(error_);
  av::check(status, action);
}

/// An exception cannot pass through FFmpeg's C, so it waits in `error_` for `check`.
template <typename Call>
std::int64_t FileIo::guarded(Call call) noexcept {
  try {
    return call(file_);
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    return AVERROR(EIO);
  }
}

int FileIo::write(void* self, av::WriteBuffer data, int size) {
  return static_cast<int>(static_cast<FileIo*>(self)->guarded([&](OutputFile& file) {
    file.write(std::as_bytes(std::span(data, size)));
    return size;
  }));
}

std::int64_t FileIo::seek(void* self, std::int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) return AVERROR(ENOSYS);
  return static_cast<FileIo*>(self)->guarded(
      [&](OutputFile& file) { return file.seek(offset, whence & ~AVSEEK_FORCE); });
}

ContainerWriter::ContainerWriter(const Destination& destination, const Metadata& metadata,
                                 OutputFile& file)
    : destination_(destination),
      metadata_(metadata),
      file_(file),
      io_(file, destination.is_seekable),
      context_(destination.container.make_context()) {
  context_->pb = io_.get();
  context_->flush_packets = destination.is_seekable ? 0 : 1;
  metadata.describe_file(*context_);
}

int ContainerWriter::add_video(const AVCodecParameters& parameters,
                               const media::Recording& recording) {
  AVStream& stream = add_stream(*context_, parameters);
  stream.time_base = av::to_av(recording.time_base);
  stream.avg_frame_rate = av::to_av(recording.frame_rate);
  if (parameters.codec_id == AV_CODEC_ID_HEVC && destination_.container.is_quicktime()) {
    stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');  // Apple's players refuse `hev1`
  }
  metadata_.describe_video(stream);
  streams_.push_back({stream.time_base});
  return stream.index;
}

int ContainerWriter::add_track(const TrackPlan& plan) {
  AVStream& stream = add_stream(*context_, *plan.parameters);
  stream.time_base = plan.time_base();
  Metadata::describe_track(*plan.track, stream);
  const bool is_telemetry = plan.parameters->codec_id == AV_CODEC_ID_BIN_DATA;
  streams_.push_back({plan.time_base(), is_telemetry ? sample_entry_type(*plan.track) : ""});
  return stream.index;
}

void ContainerWriter::set_quicktime_options(av::Dictionary& options) const {
  std::string flags = "+write_colr";
  if (destination_.has_keyed_tags) flags += "+use_metadata_tags";
  if (!destination_.is_seekable) flags += "+frag_keyframe+delay_moov+default_base_moof";
  options.set("movflags", flags);
  // A fragment waits in memory, and sparse video can have hours of sound between its key frames.
  if (!destination_.is_seekable) options.set("frag_size", std::to_string(16 << 20));

  // Edit lists count in this unit, and the default of milliseconds would move a late first frame.
  const int video_ticks = streams_.front().given_time_base.den;
  constexpr int kFinestUnit = 120'000;  // a long chapter must still fit in 31 bits
  if (video_ticks <= kFinestUnit) {
    options.set("movie_timescale", std::to_string(round_up(1000, video_ticks)));
  }
}

void ContainerWriter::write_header() {
  av::Dictionary options;
  switch (destination_.container.id) {
    case Container::Id::kMp4:
    case Container::Id::kMov:
      set_quicktime_options(options);
      break;
    case Container::Id::kMatroska:  // or audio's lead-in, before 0, would delay the video
      context_->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;
      break;
    case Container::Id::kTransportStream:  // the time that a receiver gets to fill its buffers
      context_->max_delay = 700'000;
      break;
  }
  io_.check(avformat_write_header(context_.get(), options.address()), "write the file's header");
  // The header has it now; as a keyed tag too, readers would show it twice.
  if (destination_.has_keyed_tags) av_dict_set(&context_->metadata, "creation_time", nullptr, 0);
}

void ContainerWriter::write(int stream, AVPacket& packet) {
  StreamState& state = streams_[stream];
  packet.stream_index = stream;
  av_packet_rescale_ts(&packet, state.given_time_base, context_->streams[stream]->time_base);

  // A coarse clock or a damaged input can repeat a time, and a muxer would give up on that.
  const bool may_repeat = (context_->oformat->flags & AVFMT_TS_NONSTRICT) != 0;
  if (state.last_dts) packet.dts = std::max(packet.dts, *state.last_dts + (may_repeat ? 0 : 1));
  packet.pts = std::max(packet.pts, packet.dts);
  state.last_dts = packet.dts;

  // Large packets skip the buffer and its copy. MPEG-TS would then write 188 bytes at a time.
  io_.get()->direct =
      destination_.container.is_quicktime() && packet.size >= io_.get()->buffer_size;
  const int status = av_write_frame(context_.get(), &packet);
  io_.get()->direct = 0;
  io_.check(status, "write a packet of stream " + std::to_string(stream));
}

void ContainerWriter::write_trailer() {
  io_.check(av_write_trailer(context_.get()), "finish the file");
  std::vector<std::string> types;
  for (const StreamState& stream : streams_) {
    // The muxer leaves out a track that got no packets.
    if (!stream.telemetry_type.empty() && stream.last_dts) types.push_back(stream.telemetry_type);
  }
  if (std::count(types.begin(), types.end(), "djmd") > 0) relabel_telemetry(file_, types);
}

void relabel_telemetry(OutputFile& file, std::span<const std::string> types) {
  std::vector<Box> boxes{{.end = file.seek(0, SEEK_END)}};
  for (const char* type : {"moov", "trak", "mdia", "minf", "stbl", "stsd"}) {
    boxes = child_boxes(file, boxes, type);
  }
  for (Box& descriptions : boxes) descriptions.body += 8;  // past the version and the count
  const std::vector<Box> entries = child_boxes(file, boxes, "gpmd");
  if (entries.size() != types.size()) throw Error("could not find the telemetry just written");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    file.seek(entries[index].start + 4);
    file.write(types[index]);
  }
}

}  // namespace framepipe::encode
