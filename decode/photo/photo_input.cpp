#include "decode/photo/photo_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/log.h"
#include "core/trace.h"
#include "decode/photo/fitting.h"
#include "decode/photo/photo.h"
#include "framepipe/error.h"
#include "kernels/jpeg/jpeg.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

/// What it takes to make a frame of `common` from an image, beside that frame.
std::size_t bytes_to_fit(const FrameFormat& own, const FrameFormat& common) {
  if (fits_as_it_is(own, common)) return 0;
  FrameFormat full = own;
  full.chroma_shift_x = full.chroma_shift_y = 0;
  return frame_bytes(own) + 2 * frame_bytes(full) + frame_bytes(common);
}

/// What a worker keeps from one photo to the next.
struct PhotoSetup {
  explicit PhotoSetup(Device& device)
      : host_frames(device.make_pool(MemorySpace::kHost)),
        device_frames(device.make_pool(device.space())) {}

  BufferPool host_frames;
  BufferPool device_frames;
  std::size_t frame_bytes = 0;  ///< of the frames in the pools
  /// One for each image that is under way, made when it is first needed.
  std::vector<std::optional<kernels::jpeg::Decoder>> jpeg_decoders;
};

class PhotoSession {
 public:
  PhotoSession(SegmentQueue& queue, const OpenedInput& input, PhotoDecoding& decoding)
      : queue_(queue),
        input_(input),
        decoding_(decoding),
        setup_(decoding.cache != nullptr ? decoding.cache->get<PhotoSetup>(decoding.device)
                                         : std::make_shared<PhotoSetup>(decoding.device)) {
    setup_->jpeg_decoders.resize(decoding.threads);
    const std::size_t bytes = frame_bytes(input.video.format);
    if (std::exchange(setup_->frame_bytes, bytes) == bytes) return;
    setup_->host_frames.trim();
    setup_->device_frames.trim();
  }

  void work() {
    const std::size_t threads = decoding_.threads;
    const std::launch launch = threads > 1 ? std::launch::async : std::launch::deferred;
    while (const std::optional<Segment> segment = queue_.claim_segment(std::nullopt)) {
      std::deque<std::future<Result>> under_way;
      const auto deliver_all_but = [&](std::size_t count) {
        for (; under_way.size() > count; under_way.pop_front())
          deliver(*segment, under_way.front().get());
      };
      for (std::size_t count = 0; std::optional<Coded> coded = queue_.next_packet(*segment);) {
        under_way.push_back(std::async(launch, &PhotoSession::try_to_decode, this,
                                       std::move(*coded), count++ % threads));
        deliver_all_but(threads - 1);
      }
      deliver_all_but(0);
      queue_.finish_segment(*segment);
    }
  }

 private:
  struct Result {
    std::string name;
    Decoded decoded;
    std::vector<std::string> changes;
  };

  void deliver(Segment segment, Result result) {
    for (const std::string& change : result.changes) {
      if (changes_.insert(change).second) log::warn("{}: {}", result.name, change);
    }
    queue_.push_frame(segment, std::move(result.decoded));
  }

  /// No two images that are under way have the same `slot`.
  Result try_to_decode(const Coded& coded, std::size_t slot) {
    const AVPacket& file = *coded.packet;
    const av::CallScope scope;
    const TraceRange range("decode");
    const std::vector<std::filesystem::path>& files = input_.demuxer.sequence();
    Result result{.name = files.empty() ? input_.recording.path : files.at(file.pts).string()};
    std::string& fault = result.decoded.fault;
    const auto blaming_the_file = [&](const auto& step) {
      try {
        step();
      } catch (const OutOfMemory&) {
        throw;
      } catch (const Error& error) {
        if (input_.recording.is_photo)
          throw Error(fmt::format("cannot read {}: {}", result.name, error.what()));
        fault = error.what();
      }
    };
    std::unique_ptr<PhotoDecoder> decoder;
    blaming_the_file([&] { decoder = open_photo(file, input_.video.codec->codec_id); });
    if (decoder) {
      std::optional<Batch> frame = decode_on_device(*decoder, slot);
      ++(frame ? decoding_.on_device : decoding_.on_host);
      if (!frame) blaming_the_file([&] { frame = decode_on_host(*decoder); });
      if (frame) describe(file, decoder->info(), std::move(*frame), result);
    }
    if (!fault.empty() && !files.empty())
      fault = fmt::format("{}: {}", files[file.pts].filename().string(), fault);
    result.decoded.gop_start = coded.gop_start;
    return result;
  }

  void describe(const AVPacket& file, PhotoInfo& info, Batch frame, Result& result) const {
    const FrameFormat& common = input_.video.format;
    frame.frames = {{.pts = file.pts, .duration = file.duration}};
    info.contents.stored = info.format;
    media::attach_photo(*info.properties, std::move(info.contents));
    frame.frames.front().side_data = std::shared_ptr<AVFrame>(std::move(info.properties));
    result.decoded = {.frame = std::move(frame),
                      .fault = info.damage,
                      .was_resized = differs_in_size(info.format, common)};
    result.changes = changes_in_fitting(info.format, common);
    result.changes.insert(result.changes.end(), info.changes.begin(), info.changes.end());
  }

  std::optional<Batch> decode_on_device(PhotoDecoder& decoder, std::size_t slot) {
    const FrameFormat& common = input_.video.format;
    if (!decoding_.may_use_device || !fits_as_it_is(decoder.info().format, common))
      return std::nullopt;
    const std::optional<kernels::jpeg::Scan> scan = decoder.baseline_scan();
    if (!scan) return std::nullopt;
    try {
      Batch frame =
          allocate_batch(common, {{}}, decoding_.device.space(), setup_->device_frames, 1);
      std::optional<kernels::jpeg::Decoder>& jpeg = setup_->jpeg_decoders[slot];
      if (!jpeg) jpeg.emplace(decoding_.device);
      if (jpeg->decode(*scan, frame)) return frame;
    } catch (const OutOfMemory& error) {
      log::debug("libjpeg takes over: {}", error.what());
    }
    return std::nullopt;
  }

  Batch decode_on_host(PhotoDecoder& decoder) {
    const FrameFormat& common = input_.video.format;
    Batch frame = allocate_batch(common, {{}}, MemorySpace::kHost, setup_->host_frames, 1);
    if (fits_as_it_is(decoder.info().format, common)) {
      decoder.decode(frame);
    } else {
      const Batch image = make_scratch_frame(decoder.info().format);
      decoder.decode(image);
      fit(image, frame);
    }
    return frame;
  }

  SegmentQueue& queue_;
  const OpenedInput& input_;
  PhotoDecoding& decoding_;
  std::shared_ptr<PhotoSetup> setup_;
  std::set<std::string> changes_;  ///< each is named once, for the first image that has it
};

}  // namespace

bool holds_photos(const Demuxer& demuxer) {
  const AVCodecID codec = demuxer.video().codecpar->codec_id;
  // In a stream of another kind, such as GIF, a picture may build on the one before.
  return demuxer.container().is_image_file() ||
         (demuxer.container().holds_images() &&
          (codec == AV_CODEC_ID_MJPEG || codec == AV_CODEC_ID_PNG || codec == AV_CODEC_ID_TIFF));
}

void study_photos(Demuxer& demuxer, VideoTraits& video) {
  std::string refusal;
  demuxer.look_ahead([&](const AVPacket& file) {
    try {
      const std::unique_ptr<PhotoDecoder> decoder = open_photo(file, video.codec->codec_id);
      PhotoInfo& info = decoder->info();
      video.format = info.format;
      video.first_frame = std::move(info.properties);
      video.photos = {std::move(info.contents), info.working_bytes + file.size};
      video.has_timestamps = file.pts != AV_NOPTS_VALUE;
      video.first_pts = video.has_timestamps ? file.pts : 0;
    } catch (const Error& error) {  // a sequence may start with files that are damaged
      if (refusal.empty()) refusal = error.what();
    }
    return !video.photos;
  });
  if (!video.photos) throw Error(refusal.empty() ? "no frame of it can be decoded" : refusal);

  std::vector<FrameFormat> kinds;
  for (const std::filesystem::path& path : demuxer.sequence()) {
    if (demuxer.is_stopped()) break;
    const std::optional<FrameFormat> own = glance_at_photo(path, video.codec->codec_id);
    if (own && std::find(kinds.begin(), kinds.end(), *own) == kinds.end()) kinds.push_back(*own);
  }
  for (const FrameFormat& own : kinds) video.format = widened(video.format, own);
  std::size_t to_fit = 0;
  for (const FrameFormat& own : kinds) to_fit = std::max(to_fit, bytes_to_fit(own, video.format));
  video.photos->working_bytes += to_fit;
}

std::size_t photo_decoder_bytes(const VideoTraits& video, int threads, int frames_outside) {
  return frame_bytes(video.format) * (threads + frames_outside) +
         video.photos->working_bytes * threads;
}

MemoryAmount device_jpeg_memory(const VideoTraits& video, int threads, int frames_outside) {
  const std::size_t decoders = kernels::jpeg::Decoder::most_bytes(video.format) * threads;
  return {decoders, decoders + frame_bytes(video.format) * (threads + frames_outside)};
}

void run_photo_session(SegmentQueue& queue, const OpenedInput& input, PhotoDecoding& decoding) {
  PhotoSession(queue, input, decoding).work();
}

}  // namespace framepipe::decode
