#include "encode/mux/muxer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/trace.h"
#include "media/call_scope.h"

namespace framepipe {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();

av::CodecParameters video_parameters(const Encoder& encoder) {
  av::CodecParameters parameters = av::make_parameters();
  encoder.describe(*parameters);

  constexpr std::array kFieldOrders{AV_FIELD_PROGRESSIVE, AV_FIELD_TT, AV_FIELD_BB};
  parameters->field_order = kFieldOrders[static_cast<int>(encoder.format().field_order)];
  return parameters;
}

/// An attached picture is due at once.
double due_seconds(const AVPacket& packet, const Track& track) {
  return track.kind == TrackKind::kPicture ? -kForever : packet.dts * track.time_base.value();
}

/// Only QuickTime's edit lists can hide sound before 0. Elsewhere, just what primes a decoder
/// stays.
bool is_hidden_lead_in(const AVPacket& packet, const Track& track, const Container& container) {
  constexpr double kPrimingSeconds = 0.08;
  return !container.is_quicktime() && track.kind == TrackKind::kAudio &&
         (packet.pts + packet.duration) * track.time_base.value() < -kPrimingSeconds;
}

}  // namespace

Muxer::Muxer(const Container& container, const Recording& recording, const FrameFormat& format,
             Losses& losses)
    : recording_(recording),
      metadata_(container, recording, format, losses),
      destination_{container, !is_stream(losses.output()), metadata_.has_keyed_tags()} {
  std::vector<TrackPlan> plans = plan_tracks(recording, destination_, losses);
  lanes_ = std::vector<Lane>(plans.size());
  for (std::size_t index = 0; index < plans.size(); ++index) {
    lanes_[index].plan = std::move(plans[index]);
  }
}

Muxer::~Muxer() { video_packets_.abort(); }

void Muxer::start(const Encoder& encoder, OutputFile& file) {
  video_ = video_parameters(encoder);
  thread_ = std::jthread([this, &file] {
    const av::CallScope scope;
    try {
      run(file);
    } catch (...) {
      error_ = std::current_exception();
      video_packets_.abort();
    }
  });
}

void Muxer::write_video(av::Packet packet) {
  if (!video_packets_.push(std::move(packet))) std::rethrow_exception(error_);
}

void Muxer::offer(const AVPacket& packet) {
  for (Lane& lane : lanes_) {
    if (lane.plan.track->index != packet.stream_index) continue;
    av::Packet copy = av::clone(packet);
    const std::scoped_lock lock(waiting_mutex_);
    lane.waiting.push_back(std::move(copy));
  }
}

void Muxer::finish(Ending ending) {
  ending_ = ending;
  video_packets_.close();
  thread_.join();
  if (error_) std::rethrow_exception(error_);
}

void Muxer::run(OutputFile& file) {
  // The header waits for the first frame, by when an attached picture has come too.
  std::optional<av::Packet> next = video_packets_.pop();
  if (!next) return;
  ContainerWriter writer(destination_, metadata_, file);
  const int video_stream = writer.add_video(*video_, recording_);
  add_tracks(writer);
  writer.write_header();

  const double tick = recording_.time_base.value();
  double end_seconds = 0;
  for (; next; next = video_packets_.pop()) {
    const TraceRange range("mux");
    AVPacket& packet = **next;
    end_seconds = std::max(end_seconds, (packet.pts + packet.duration) * tick);
    write_tracks_until(writer, packet.dts * tick);
    writer.write(video_stream, packet);
  }
  if (!ending_) return;

  // After an interrupt, the other tracks have run ahead of the last frame.
  write_tracks_until(writer, ending_ == Ending::kComplete ? kForever : end_seconds);
  for (Lane& lane : lanes_) {
    if (!lane.plan.converter) continue;
    lane.plan.converter->flush([&](av::Packet packet) { writer.write(lane.stream, *packet); });
  }
  writer.write_trailer();
}

void Muxer::add_tracks(ContainerWriter& writer) {
  const std::scoped_lock lock(waiting_mutex_);
  for (Lane& lane : lanes_) {
    AVCodecParameters& parameters = *lane.plan.parameters;
    if (parameters.codec_type != AVMEDIA_TYPE_ATTACHMENT) {
      lane.stream = writer.add_track(lane.plan);
      continue;
    }
    if (parameters.extradata == nullptr && !lane.waiting.empty()) {
      av::set_extradata(parameters, av::bytes_of(*lane.waiting.front()));
    }
    if (parameters.extradata != nullptr) writer.add_track(lane.plan);
  }
}

void Muxer::write_tracks_until(ContainerWriter& writer, double seconds) {
  while (true) {
    const auto [lane, packet] = take_earliest(seconds);
    if (lane == nullptr) return;
    const int stream = lane->stream;
    if (stream < 0 || is_hidden_lead_in(*packet, *lane->plan.track, destination_.container)) {
      continue;
    }
    if (lane->plan.converter) {
      lane->plan.converter->convert(
          *packet, [&](av::Packet converted) { writer.write(stream, *converted); });
    } else {
      writer.write(stream, *packet);
    }
  }
}

std::pair<Muxer::Lane*, av::Packet> Muxer::take_earliest(double until_seconds) {
  const std::scoped_lock lock(waiting_mutex_);
  Lane* earliest = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.waiting.empty()) continue;
    const double due = due_seconds(*lane.waiting.front(), *lane.plan.track);
    if (due >= until_seconds) continue;
    until_seconds = due;
    earliest = &lane;
  }
  if (earliest == nullptr) return {};
  av::Packet packet = std::move(earliest->waiting.front());
  earliest->waiting.pop_front();
  return {earliest, std::move(packet)};
}

}  // namespace framepipe
