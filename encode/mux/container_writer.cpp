#include "encode/mux/container_writer.h"

#include <algorithm>
#include <functional>
#include <span>
#include <string>

#include "core/bytes.h"

namespace framepipe::encode {
namespace {

/// At low latency, how much a fragment or a cluster gathers before it is written. A reader of a
/// pipe wants each frame, but a file of so many would be slow to open.
int held_milliseconds(const Destination& destination) { return destination.is_durable ? 500 : 0; }

}  // namespace

ByteSink::ByteSink(OutputFile& file, bool is_seekable) : file_(&file) {
  constexpr int kBufferBytes = 1 << 18;
  context_ =
      av::make_io(kBufferBytes, this, {.write = write, .seek = is_seekable ? seek : nullptr});
}

ByteSink::ByteSink(Connection& connection) : connection_(&connection) {
  // A full buffer must end between datagrams, so that the loss of one spoils no other's packets.
  context_ = av::make_io(200 * Connection::kDatagramBytes, this, {.write = write});
}

void ByteSink::check(int status, std::string_view action) const {
  if (error_) std::rethrow_exception(error_);
  av::check(status, action);
}

/// An exception cannot pass through FFmpeg's C, so it waits in `error_` for `check`.
template <typename Call>
std::int64_t ByteSink::guarded(Call call) noexcept {
  try {
    return call();
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    return AVERROR(EIO);
  }
}

int ByteSink::write(void* self, av::WriteBuffer data, int size) {
  ByteSink& io = *static_cast<ByteSink*>(self);
  return static_cast<int>(io.guarded([&] {
    std::string_view bytes = as_text({data, static_cast<std::size_t>(size)});
    std::string filtered;
    if (io.filter_) bytes = filtered = io.filter_(bytes);
    if (io.file_ != nullptr) {
      io.file_->write(bytes);
    } else {
      io.connection_->write(bytes);
    }
    return size;
  }));
}

std::int64_t ByteSink::seek(void* self, std::int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) return AVERROR(ENOSYS);
  ByteSink& io = *static_cast<ByteSink*>(self);
  return io.guarded([&] { return io.file_->seek(offset, whence & ~AVSEEK_FORCE); });
}

ContainerWriter::ContainerWriter(const Destination& destination, const media::Recording& recording,
                                 const Metadata& metadata, OutputFile& file)
    : destination_(destination),
      recording_(recording),
      metadata_(metadata),
      io_(file, destination.is_seekable),
      context_(destination.container.make_context()) {
  context_->pb = io_.get();
  prepare();
}

ContainerWriter::ContainerWriter(const Destination& destination, const media::Recording& recording,
                                 const Metadata& metadata, Connection& connection)
    : destination_(destination),
      recording_(recording),
      metadata_(metadata),
      io_(connection),
      context_(destination.container.make_context()) {
  if (connection.takes_bytes()) {
    context_->pb = io_.get();
  } else {
    connection.attach(*context_);
  }
  prepare();
}

void ContainerWriter::prepare() {
  context_->flush_packets = destination_.is_seekable && !destination_.low_latency ? 0 : 1;
  metadata_.describe_file(*context_);
  if (destination_.container.is_quicktime()) movie_.emplace(recording_.boxes.get());
  if (destination_.container.id == Container::Id::kTransportStream && recording_.program) {
    transport_.emplace(*recording_.program);
    io_.set_filter(std::bind_front(&TransportEditor::edit_stream, &*transport_));
  }
}

/// Numbers the stream as its editor will find it.
int ContainerWriter::add_source(AVStream& stream, const media::Track& track, bool is_opaque) {
  streams_.push_back({stream.time_base});
  if (movie_) {
    stream.id = stream.index + 1;
    movie_->add_track(stream.id, track, is_opaque);
  } else if (transport_) {
    stream.id = TransportEditor::kFirstPid + stream.index;
    if (track.program_entry) transport_->add_stream(stream.id, *track.program_entry, is_opaque);
  }
  return stream.index;
}

int ContainerWriter::add_video(const AVCodecParameters& parameters) {
  AVStream& stream = add_stream(*context_, parameters);
  stream.time_base = av::to_av(recording_.time_base);
  stream.avg_frame_rate = av::to_av(recording_.frame_rate);
  if (parameters.codec_id == AV_CODEC_ID_HEVC && destination_.container.is_quicktime()) {
    stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');  // Apple's players refuse `hev1`
  }
  metadata_.describe_video(stream);
  return add_source(stream, metadata_.video(), false);
}

int ContainerWriter::add_track(const TrackPlan& plan) {
  AVStream& stream = add_stream(*context_, *plan.parameters);
  stream.time_base = plan.time_base();
  Metadata::describe_track(*plan.track, stream);
  // FFmpeg would call it GoPro's.
  if (plan.is_opaque && movie_ && sample_entry_type(*plan.track) != "gpmd")
    av_dict_set(&stream.metadata, "handler_name", "DataHandler", AV_DICT_DONT_OVERWRITE);
  return add_source(stream, *plan.track, plan.is_opaque);
}

void ContainerWriter::set_quicktime_options(av::Dictionary& options) const {
  std::string flags = "+write_colr";
  if (destination_.has_keyed_tags) flags += "+use_metadata_tags";
  if (!destination_.is_seekable) flags += "+frag_keyframe+delay_moov+default_base_moof";
  // The trailer has offsets from before the edit.
  if (movie_ && !destination_.is_seekable) flags += "+skip_trailer";
  if (movie_) options.set("use_stream_ids_as_track_ids", "1");
  options.set("movflags", flags);
  // A fragment waits in memory, and sparse video can have hours of sound between its key frames.
  if (!destination_.is_seekable) options.set("frag_size", std::to_string(16 << 20));
  if (!destination_.is_seekable && destination_.low_latency)
    options.set("frag_duration",
                std::to_string(std::max(1000 * held_milliseconds(destination_), 1)));

  // Edit lists count in this unit, and the default of milliseconds would move a late first frame.
  const int video_ticks = streams_.front().given_time_base.den;
  constexpr int kFinestUnit = 120'000;  // a long chapter must still fit in 31 bits
  if (video_ticks <= kFinestUnit) {
    options.set("movie_timescale", std::to_string(round_up(1000, video_ticks)));
  }
}

void ContainerWriter::set_transport_options(av::Dictionary& options) {
  // This is the time that a receiver gets to fill its buffers. A feed's sound may itself come
  // nearly that late.
  context_->max_delay = destination_.low_latency && streams_.size() == 1 ? 100'000 : 700'000;
  if (transport_ && recording_.program->number > 0)  // a descriptor may point to it
    options.set("mpegts_service_id", std::to_string(recording_.program->number));
  if (!destination_.low_latency) return;
  options.set("pes_payload_size", "0");  // or sound would be gathered into larger packets
  // Without a frame's length, a receiver knows that it is whole only when the next begins.
  options.set("omit_video_pes_length", "0");
}

void ContainerWriter::write_header() {
  if (movie_ && !movie_->has_work()) movie_.reset();
  if (movie_ && !destination_.is_seekable)
    io_.set_filter(std::bind_front(&MovieEditor::edit_stream, &*movie_));

  av::Dictionary options;
  switch (destination_.container.id) {
    case Container::Id::kMp4:
    case Container::Id::kMov:
      set_quicktime_options(options);
      break;
    case Container::Id::kMatroska:  // or audio's lead-in, before 0, would delay the video
      context_->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;
      if (destination_.low_latency)
        options.set("cluster_time_limit", std::to_string(held_milliseconds(destination_)));
      break;
    case Container::Id::kTransportStream:
      set_transport_options(options);
      break;
    case Container::Id::kFlv:
      options.set("flvflags", "no_duration_filesize");
      break;
    case Container::Id::kRtsp:  // over UDP, a server that has gone would not be noticed
      options.set("rtsp_transport", "tcp");
      context_->max_delay = 0;  // or sound would be gathered into larger packets
      break;
  }
  io_.check(avformat_write_header(context_.get(), options.address()),
            io_.file() != nullptr ? "write the file's header" : "start the stream");
  // A fragmenting muxer turns off the filter that AAC from a transport stream needs. It does no
  // harm here, since the `moov` waits for the first packets.
  context_->flags |= AVFMT_FLAG_AUTO_BSF;
  // The header has it now; as a keyed tag too, readers would show it twice.
  if (destination_.has_keyed_tags) av_dict_set(&context_->metadata, "creation_time", nullptr, 0);
}

void ContainerWriter::write(int stream, AVPacket& packet) {
  StreamState& state = streams_[stream];
  packet.stream_index = stream;
  av_packet_rescale_ts(&packet, state.given_time_base, context_->streams[stream]->time_base);

  // A coarse clock or a damaged input can repeat a time, and a muxer would give up on that.
  const bool is_data = context_->streams[stream]->codecpar->codec_type == AVMEDIA_TYPE_DATA;
  const bool may_repeat =
      (context_->oformat->flags & AVFMT_TS_NONSTRICT) != 0 || (is_data && !movie_);
  if (state.last_dts) packet.dts = std::max(packet.dts, *state.last_dts + (may_repeat ? 0 : 1));
  packet.pts = std::max(packet.pts, packet.dts);
  // The edit list would hide a last sample that has no duration, as those from fragments have none.
  if (movie_ && is_data && packet.duration <= 0)
    packet.duration = std::max<std::int64_t>(packet.dts - state.last_dts.value_or(packet.dts), 1);
  state.last_dts = packet.dts;
  if (transport_) transport_->prepare(context_->streams[stream]->id, packet);

  // Large packets skip the buffer and its copy. MPEG-TS would then write 188 bytes at a time.
  io_.get()->direct =
      destination_.container.is_quicktime() && packet.size >= io_.get()->buffer_size;
  const int status = av_write_frame(context_.get(), &packet);
  io_.get()->direct = 0;
  // Loss on the way in can leave a packet of sound that a muxer refuses. It must not end the run.
  const bool is_refused = status == AVERROR_INVALIDDATA || status == AVERROR_PATCHWELCOME ||
                          status == AVERROR(EINVAL) || status == -1;
  if (is_refused && stream != 0 && recording_.is_live) return io_.check(0, "write");
  io_.check(status, "write a packet of stream " + std::to_string(stream));
  if (stream == 0 && destination_.low_latency) stop_waiting_for_silent_tracks(packet);
}

/// FFmpeg writes nothing of a fragmented file until every track has had a packet.
void ContainerWriter::stop_waiting_for_silent_tracks(const AVPacket& frame) {
  constexpr double kMostSeconds = 2;
  if (!destination_.container.is_quicktime() || destination_.is_seekable) return;
  const double seconds = static_cast<double>(frame.dts) * av_q2d(context_->streams[0]->time_base);
  if (!first_frame_seconds_) first_frame_seconds_ = seconds;
  if (seconds - *first_frame_seconds_ > kMostSeconds && avio_tell(io_.get()) == 0)
    io_.check(av_write_frame(context_.get(), nullptr), "write the file's header");
}

void ContainerWriter::write_trailer() {
  io_.check(av_write_trailer(context_.get()), "finish the file");
  if (movie_ && destination_.is_seekable) movie_->edit_file(*io_.file());
}

}  // namespace framepipe::encode
