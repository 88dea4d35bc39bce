#include "encode/mux/muxer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <utility>

#include "core/log.h"
#include "core/trace.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();

av::CodecParameters video_parameters(const Encoder& encoder) {
  av::CodecParameters parameters = av::make_parameters();
  encoder.describe(*parameters);

  constexpr std::array kFieldOrders{AV_FIELD_PROGRESSIVE, AV_FIELD_TT, AV_FIELD_BB};
  parameters->field_order = kFieldOrders[static_cast<int>(encoder.format().field_order)];
  return parameters;
}

bool is_untimed(const AVPacket& packet) { return (packet.flags & media::kUntimedFlag) != 0; }

/// An attached picture is due at once.
double due_seconds(const AVPacket& packet, const media::Track& track, double untimed_lead) {
  if (track.kind == media::TrackKind::kPicture) return -kForever;
  return packet.dts * track.time_base.value() - (is_untimed(packet) ? untimed_lead : 0);
}

/// Only QuickTime's edit lists can hide sound before 0. Elsewhere, just what primes a decoder
/// stays.
bool is_hidden_lead_in(const AVPacket& packet, const media::Track& track,
                       const Container& container) {
  constexpr double kPrimingSeconds = 0.08;
  return !container.is_quicktime() && track.kind == media::TrackKind::kAudio &&
         (packet.pts + packet.duration) * track.time_base.value() < -kPrimingSeconds;
}

Destination destination_of(const Container& container, const SinkSetup& setup,
                           const Metadata& metadata) {
  const bool is_file = !is_stream(setup.path);
  const bool is_durable = is_file && setup.recording.is_live;
  // An MP4 that has its index at its end is lost without it, so it is written as a stream is.
  return {.container = container,
          .is_seekable = is_file && !(is_durable && container.is_quicktime()),
          .has_keyed_tags = metadata.has_keyed_tags(),
          .wants_aac = setup.settings.wants_aac,
          .low_latency = setup.low_latency,
          .is_durable = is_durable,
          .is_address = !setup.address.empty()};
}

}  // namespace

Muxer::Muxer(const Container& container, const media::Recording& recording, const SinkSetup& setup,
             const FrameFormat& format, bool is_whole, Losses& losses)
    : recording_(recording),
      metadata_(container, recording, format, is_whole, losses),
      destination_(destination_of(container, setup, metadata_)),
      // A stream is fragmented, and so has its index first anyway.
      moves_index_(setup.settings.faststart && container.is_quicktime() &&
                   destination_.is_seekable) {
  std::vector<TrackPlan> plans = plan_tracks(recording, destination_, losses);
  queues_ = std::vector<TrackQueue>(plans.size());
  for (std::size_t index = 0; index < plans.size(); ++index) {
    queues_[index].plan = std::move(plans[index]);
  }
}

Muxer::~Muxer() { video_packets_.abort(); }

std::vector<const media::Track*> Muxer::tracks() const {
  std::vector<const media::Track*> tracks;
  tracks.reserve(queues_.size());
  for (const TrackQueue& queue : queues_) tracks.push_back(queue.plan.track);
  return tracks;
}

void Muxer::start(const Encoder& encoder, OutputFile& file) {
  if (!file.is_stream()) {  // the temporary folder is often in memory
    for (TrackQueue& queue : queues_)
      queue.waiting.spill_into(std::filesystem::absolute(file.path()).parent_path());
  }
  start_thread(encoder, [this, &file] {
    ContainerWriter writer(destination_, recording_, metadata_, file);
    if (write_all(writer) && moves_index_ && ending_ == Ending::kComplete)
      move_index_to_front(file);
  });
}

const Sender& Muxer::start(const Encoder& encoder, const std::string& address,
                           std::stop_token stop) {
  Sender& sender = sender_.emplace(address, destination_, recording_, metadata_, std::move(stop));
  start_thread(encoder, [this, &sender] { write_all(sender); });
  return sender;
}

void Muxer::start_thread(const Encoder& encoder, std::function<void()> work) {
  video_ = video_parameters(encoder);
  thread_ = std::jthread([this, work = std::move(work)] {
    const av::CallScope scope;
    try {
      work();
    } catch (...) {
      error_ = std::current_exception();
      video_packets_.abort();
      // The run may go on without this output, and its other tracks must not pile up.
      const std::scoped_lock lock(waiting_mutex_);
      has_failed_ = true;
    }
  });
}

void Muxer::write_video(av::Packet packet, std::int64_t frame_pts) {
  if (!video_packets_.push({std::move(packet), frame_pts})) std::rethrow_exception(error_);
}

void Muxer::offer(const AVPacket& packet) {
  for (TrackQueue& queue : queues_) {
    if (queue.plan.track->index != packet.stream_index) continue;
    av::Packet copy = av::clone(packet);
    const std::scoped_lock lock(waiting_mutex_);
    if (!has_failed_) queue.waiting.push(std::move(copy));
  }
}

void Muxer::finish(Ending ending) {
  ending_ = ending;
  video_packets_.close();
  thread_.join();
  if (error_) std::rethrow_exception(error_);
}

/// False if the output is abandoned.
bool Muxer::write_all(PacketWriter& writer) {
  // The header waits for the first frame, by when an attached picture has come too.
  std::optional<VideoPacket> next = video_packets_.pop();
  if (!next) return false;
  const int video_stream = writer.add_video(*video_);
  add_tracks(writer);
  writer.write_header();

  const double tick = recording_.time_base.value();
  double end_seconds = 0;
  for (; next; next = video_packets_.pop()) {
    const TraceRange range("mux");
    AVPacket& packet = *next->packet;
    end_seconds = std::max(end_seconds, (packet.pts + packet.duration) * tick);
    untimed_lead_seconds_ = (next->frame_pts - packet.dts + 0.5) * tick;
    write_tracks_until(writer, packet.dts * tick);
    writer.write(video_stream, packet);
  }
  if (!ending_) return false;
  untimed_lead_seconds_ = 0;

  // After an interrupt, the other tracks have run ahead of the last frame.
  write_tracks_until(writer, ending_ == Ending::kComplete ? kForever : end_seconds);
  for (TrackQueue& queue : queues_) {
    if (!queue.plan.converter) continue;
    queue.plan.converter->flush([&](av::Packet packet) { writer.write(queue.stream, *packet); });
  }
  writer.write_trailer();
  return true;
}

void Muxer::add_tracks(PacketWriter& writer) {
  const std::scoped_lock lock(waiting_mutex_);
  for (TrackQueue& queue : queues_) {
    AVCodecParameters& parameters = *queue.plan.parameters;
    if (parameters.codec_type != AVMEDIA_TYPE_ATTACHMENT) {
      queue.stream = writer.add_track(queue.plan);
      continue;
    }
    if (parameters.extradata == nullptr && !queue.waiting.empty()) {
      av::set_extradata(parameters, av::bytes_of(queue.waiting.front()));
    }
    if (parameters.extradata != nullptr) writer.add_track(queue.plan);
  }
}

void Muxer::write_tracks_until(PacketWriter& writer, double seconds) {
  while (true) {
    const auto [queue, packet] = take_earliest(seconds);
    if (queue == nullptr) return;
    const int stream = queue->stream;
    if (stream < 0 || is_hidden_lead_in(*packet, *queue->plan.track, destination_.container)) {
      continue;
    }
    if (is_untimed(*packet)) {  // it is written with no time, but the muxer keeps its clock by it
      const double tick = queue->plan.track->time_base.value();
      packet->pts = packet->dts = std::llround(std::min(packet->dts * tick, seconds) / tick);
    }
    if (queue->plan.converter) {
      for (const av::Packet& converted : convert(*queue, *packet)) writer.write(stream, *converted);
    } else {
      writer.write(stream, *packet);
    }
  }
}

/// A live feed's packet that cannot be converted is left out, as damage must not end its run.
std::vector<av::Packet> Muxer::convert(TrackQueue& queue, const AVPacket& packet) const {
  std::vector<av::Packet> packets;
  try {
    queue.plan.converter->convert(packet,
                                  [&](av::Packet made) { packets.push_back(std::move(made)); });
  } catch (const Error& error) {
    if (!recording_.is_live) throw;
    if (!std::exchange(queue.has_warned, true))
      log::warn("{}; such packets are left out", error.what());
  }
  return packets;
}

std::pair<Muxer::TrackQueue*, av::Packet> Muxer::take_earliest(double until_seconds) {
  const std::scoped_lock lock(waiting_mutex_);
  TrackQueue* earliest = nullptr;
  for (TrackQueue& queue : queues_) {
    if (queue.waiting.empty()) continue;
    const double due = due_seconds(queue.waiting.front(), *queue.plan.track, untimed_lead_seconds_);
    if (due >= until_seconds) continue;
    until_seconds = due;
    earliest = &queue;
  }
  if (earliest == nullptr) return {};
  return {earliest, earliest->waiting.pop()};
}

}  // namespace framepipe::encode
