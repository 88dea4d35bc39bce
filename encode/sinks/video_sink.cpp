#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <string>

#include "encode/codec/choice.h"
#include "encode/codec/tuning.h"
#include "encode/mux/frame_data.h"
#include "encode/mux/muxer.h"
#include "encode/negotiation.h"
#include "encode/sinks/file_sink.h"
#include "encode/sinks/sidecar.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

/// Encoders count frames at the input's rate, so when few are kept each must get more bits.
EncodeSettings settings_for_encoder(const SinkSetup& setup) {
  constexpr double kMostBits = 2e9;  // some encoders hold it in an int
  EncodeSettings settings = setup.settings;
  const double frames_for_one = setup.selection_seconds * setup.recording.frame_rate.value();
  if (settings.bitrate && frames_for_one > 1)
    settings.bitrate = std::llround(std::min(*settings.bitrate * frames_for_one, kMostBits));
  // A viewer who joins, or who has lost a packet, sees nothing whole until a key frame.
  constexpr double kSecondsToJoin = 1;
  const double frames_kept = setup.recording.frame_rate.value() / std::max(frames_for_one, 1.0);
  if (!setup.address.empty() && !settings.gop)
    settings.gop = static_cast<int>(
        std::clamp<double>(std::round(kSecondsToJoin * frames_kept), 1, kLongestGop));
  return settings;
}

EncoderOrder order_for_video(const SinkSetup& setup, const Container& container,
                             BackendTable backends) {
  const EncodeSettings settings = settings_for_encoder(setup);
  FrameFormat picture = as_picture(setup.format);
  if (!container.is_quicktime() && picture.orientation != Orientation{}) {
    setup.notices->add(log::Level::kInfo, setup.path,
                       fmt::format("{} has no rotation tag, so the frames are turned upright",
                                   container.extension));
    picture = upright(picture);
  }
  if (settings.pixel_format) picture = with_named_samples(picture, *settings.pixel_format);

  // Few of RTMP's servers take anything but H.264, at 8 bits.
  const bool is_rtmp = container.id == Container::Id::kFlv;
  const std::string name = settings.codec.value_or(picture.depth == 8 || is_rtmp ? "h264" : "hevc");
  FrameFormat wanted = picture;
  if (is_rtmp && !settings.codec && !settings.pixel_format) wanted.depth = 8;
  const EncoderChoice choice(name, backends);
  const EncoderBackend& backend = choice.backend();
  const FrameFormat format = encodable_format(backend, wanted, settings.pixel_format.has_value());
  FrameFormat coded = format;
  coded.depth = std::min(format.depth, backend.most_bits);
  warn_of_changes(setup, backend.name, picture, coded);
  if (format.color.is_hdr() && format.depth == 8 && setup.recording.format.depth > 8)
    setup.warn(
        "HDR is not tone-mapped, so at 8 bits it may look flat and banded; add a `tonemap` stage");
  for (const std::string_view key : unused_keys(backend.codec, settings)) {
    setup.warn(fmt::format("{} has no use for `{}`", name, key));
  }
  return {.choice = choice,
          .request = {.settings = settings,
                      .format = format,
                      .frame_rate = setup.recording.frame_rate,
                      .hdr = HdrMetadata::of(setup.recording.video, format),
                      .global_header = container.wants_global_header(),
                      .threads = setup.threads,
                      .low_delay = setup.low_latency}};
}

constexpr const char* kNotInVideo = "a video cannot hold it";

AVCodecID codec_of(const Encoder& encoder) {
  const av::CodecParameters video = av::make_parameters();
  encoder.describe(*video);
  return video->codec_id;
}

bool shows_whole_picture(const SinkSetup& setup) { return setup.framing == media::Framing{}; }

class VideoSink : public EncodingSink {
 public:
  VideoSink(const SinkSetup& setup, const Container& container, BackendTable backends)
      : EncodingSink(setup, /*has_tracks=*/true, order_for_video(setup, container, backends)),
        muxer_(container, recording(), setup, format(), shows_whole_picture(setup), losses()),
        frame_data_(recording(), codec_of(encoder()), setup.settings, losses()) {
    for (const std::filesystem::path& sidecar : recording().sidecars)
      sidecars_.emplace_back(sidecar, recording().trim, losses());
    if (!shows_whole_picture(setup)) warn_of_focal_length(container);
    if (setup.framing && setup.framing->is_steered) warn_of_gyro();
    note_field_order(container);
    losses().add_photo(recording().photo, kNotInVideo);
  }

  void write(const Batch& batch) override {
    if (batch.size() == 0) return;
    losses().add_photos(batch, kNotInVideo);
    for (const FrameInfo& frame : batch.frames) {
      frame_data_.take(frame);
      encoding_.push_back(frame.pts);
    }
    const FrameInfo& last = batch.frames.back();
    const double tick = recording().time_base.value();
    written_ = {last.seconds - last.pts * tick, last.seconds + last.duration * tick};
    encoder().encode(batch, to_muxer_);
  }

  void offer(const AVPacket& packet) override { muxer_.offer(packet); }

  void drain(Ending ending) override {
    if (!finish_video(ending)) return;
    for (SidecarCopy& sidecar : sidecars_) sidecar.drain(*written_, ending, rules());
    file().drain(ending);
  }

 protected:
  Muxer& muxer() { return muxer_; }

  /// False if there was no frame.
  bool finish_video(Ending ending) {
    if (!written_) {
      drain_empty(ending);
      return false;
    }
    encoder().flush(to_muxer_);
    muxer_.finish(ending);
    return true;
  }

 private:
  void open_output() override { muxer_.start(encoder(), create_file()); }

  std::vector<OutputFile*> sidecar_files() override {
    std::vector<OutputFile*> files;
    for (SidecarCopy& sidecar : sidecars_)
      if (OutputFile* copy = sidecar.file()) files.push_back(copy);
    return files;
  }

  /// The cues are not searched for one, since a run that makes only videos never parses them.
  void warn_of_focal_length(const Container& container) {
    const bool has_sidecar = !sidecars_.empty() && !is_stream(path());
    const bool has_subtitles =
        !container.is_for_sending() &&
        std::any_of(
            recording().other_tracks.begin(), recording().other_tracks.end(),
            [](const media::Track& track) { return av::is_text_subtitle(track.codec->codec_id); });
    if (!has_sidecar && !has_subtitles) return;
    losses().say(
        fmt::format("the picture is cropped, zoomed or tiled, but any focal length in the {} is "
                    "still the whole picture's; for mapping, make images from the original",
                    has_sidecar ? "sidecar" : "subtitles"));
  }

  void warn_of_gyro() {
    for (const media::Track* track : muxer_.tracks()) {
      if (track->kind != media::TrackKind::kData) continue;
      losses().say(
          fmt::format("the picture is stabilized, so any gyro data or camera angles in stream {}, "
                      "{}, no longer match it; give the original to tools that use them",
                      track->index, describe_track(*track)));
    }
  }

  /// It needs a tag in either the codec or the container.
  void note_field_order(const Container& container) {
    const AVCodecID codec = codec_of(encoder());
    if (format().field_order != FieldOrder::kProgressive && !codes_fields(codec) &&
        container.is_for_sending()) {
      losses().add_metadata("the field order",
                            fmt::format("in {} it needs the codec h264", container.extension));
    }
  }

  void mux(av::Packet packet) {
    frame_data_.add_to(*packet);
    const std::int64_t frame_pts = encoding_.empty() ? packet->pts : encoding_.front();
    if (!encoding_.empty()) encoding_.pop_front();
    muxer_.write_video(std::move(packet), frame_pts);
  }

  Muxer muxer_;
  FrameData frame_data_;
  std::deque<std::int64_t> encoding_;  ///< the times of as many frames as the encoder holds
  std::list<SidecarCopy> sidecars_;
  std::optional<TimeSpan> written_;
  av::PacketConsumer to_muxer_ = [this](av::Packet packet) { mux(std::move(packet)); };
};

/// A video that goes to an address, and so has no file.
class AddressSink final : public VideoSink {
 public:
  AddressSink(const SinkSetup& setup, const Container& container, BackendTable backends)
      : VideoSink(setup, container, backends), address_(setup.address) {}

  void drain(Ending ending) override { is_drained_ = finish_video(ending); }

  /// A failure is told only now, so that it does not cost the input's other outputs.
  void commit() override {
    VideoSink::commit();
    if (!is_drained_ || rules().stop.stop_requested()) return;
    if (const std::optional<std::string> cause = sender_->failure())
      throw Error(fmt::format("could not send to {}: {}", path().string(), *cause));
  }

  std::int64_t bytes_written() const override { return sender_->transmission().bytes; }
  std::optional<Transmission> transmission() const override { return sender_->transmission(); }

 private:
  void open_output() override { sender_ = &muxer().start(encoder(), address_, rules().stop); }

  std::string address_;
  const Sender* sender_ = nullptr;
  bool is_drained_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup, BackendTable backends) {
  if (!setup.address.empty())
    return std::make_unique<AddressSink>(setup, *find_container(setup.path), backends);
  return std::make_unique<VideoSink>(setup, *find_container(setup.path), backends);
}

}  // namespace framepipe::encode
