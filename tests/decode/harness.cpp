#include "tests/decode/harness.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <future>
#include <iterator>
#include <sstream>

#include "core/cpu_device.h"
#include "decode/codec/software_decoder.h"
#include "decode/photo/fitting.h"
#include "decode/photo/photo.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "media/ffmpeg.h"
#include "media/pixel_format.h"
#include "tests/support/frame_hash.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {

using namespace decode;

std::ostream& operator<<(std::ostream& out, const SeenFrame& frame) {
  return out << fmt::format("#{} at {}+{} ({} s) {:x}", frame.index, frame.pts, frame.duration,
                            frame.seconds, frame.hash);
}

std::vector<std::size_t> Reading::hashes() const {
  std::vector<std::size_t> all(frames.size());
  std::transform(frames.begin(), frames.end(), all.begin(),
                 [](const SeenFrame& frame) { return frame.hash; });
  return all;
}

Reading read_source(FrameSource& source, Device& device) {
  Reading reading;
  const auto stream = device.make_stream();
  const auto host = open_cpu_device(1);  // so that the copies are not in the device's budget
  BufferPool copies = host->make_pool(MemorySpace::kHost);
  std::deque<std::future<SeenFrame>> hashing;
  const auto collect = [&](std::size_t keep) {
    for (; hashing.size() > keep; hashing.pop_front())
      reading.frames.push_back(hashing.front().get());
  };
  while (const std::optional<Batch> frame = source.next()) {
    const Batch copy = allocate_batch(frame->format, frame->frames, MemorySpace::kHost, copies, 1);
    stream->copy_batch(*frame, copy);
    stream->synchronize();
    // One thread hashes 4K frames far slower than a GPU decodes them.
    const bool is_large = frame_bytes(copy.format) > std::size_t{1} << 20;
    hashing.push_back(std::async(is_large ? std::launch::async : std::launch::deferred, [copy] {
      const FrameInfo& info = copy.frames.front();
      return SeenFrame{info.index, info.pts, info.duration, info.seconds, hash_frame(copy)};
    }));
    collect(available_cores());
  }
  collect(0);
  reading.plan = source.plan();
  reading.damage = source.damage();
  return reading;
}

Reading read_input(const InputOptions& input, Device& device, const DecodeOptions& options) {
  const LogCapture log;
  const auto opened = open_input(input);
  std::vector<SeenPacket> packets;
  const auto note_packet = [&](const AVPacket& packet) {
    for (const media::Track& track : opened->recording().other_tracks) {
      const double tick = track.time_base.value();
      if (track.index == packet.stream_index)
        packets.push_back({track.index, packet.pts * tick, (packet.pts + packet.duration) * tick});
    }
  };
  Reading reading = read_source(*opened->decode(device, options, note_packet), device);
  reading.recording = opened->recording();
  reading.packets = std::move(packets);
  reading.log = log.text;
  return reading;
}

Reading read_input(const std::filesystem::path& path, const Trim& trim) {
  return read_input({.path = path, .trim = trim}, *open_cpu_device(1), {.threads = 3});
}

Reading read_piped(const std::filesystem::path& path, const Trim& trim) {
  const std::filesystem::path pipe = path.parent_path() / ("pipe" + path.extension().string());
  mkfifo(pipe.c_str(), 0600);
  const Process writer({"cp", path, pipe});
  return read_input(pipe, trim);
}

Strategy shared_by(int sessions, const OpenedInput& input, Device& device, QueueLimits limits) {
  return {.make_decoder = software_decoders(input.video, device, 1),
          .sessions = sessions,
          .cuts = trusted_cuts(input.video),
          .limits = limits};
}

Reading read_with_sessions(const std::filesystem::path& path, int sessions, QueueLimits limits,
                           const Trim& trim) {
  const LogCapture log;
  const auto device = open_cpu_device(1);
  OpenedInput input({.path = path, .trim = trim});
  return read_source(*make_source(input, shared_by(sessions, input, *device, limits), {}), *device);
}

void expect_parts_agree(const std::filesystem::path& path, const Reading& whole,
                        const std::vector<std::size_t>& firsts) {
  constexpr std::size_t kFrames = 3;
  for (const std::size_t first : firsts) {
    ASSERT_LE(first + kFrames, whole.frames.size());
    std::vector<SeenFrame> part(whole.frames.begin() + first,
                                whole.frames.begin() + first + kFrames);
    const std::int64_t origin = part.front().pts;
    for (SeenFrame& frame : part) frame.pts -= origin;
    EXPECT_EQ(read_input(path, {.start_seconds = part.front().seconds, .frames = kFrames}).frames,
              part)
        << "from frame " << first;
  }
}

std::vector<int> samples_in(const std::filesystem::path& path, int position) {
  const auto device = open_cpu_device(1);
  const auto input = decode::open_input({.path = path});
  const auto source = input->decode(*device, {}, {});
  for (int skipped = 0; skipped < position; ++skipped) source->next();
  const Batch frame = source->next().value();
  std::vector<int> samples;
  for (int index = 0; index < frame.format.plane_count(); ++index) {
    const Plane& plane = frame.planes[index];
    for (int y = 0; y < plane.height; ++y) {
      for (int x = 0; x < plane.width; ++x) {
        samples.push_back(plane.type == SampleType::kU8 ? plane.row<std::uint8_t>(0, y)[x]
                                                        : plane.row<std::uint16_t>(0, y)[x]);
      }
    }
  }
  return samples;
}

bool kernels_take(std::string_view jpeg, Device& device) {
  const av::Packet file = av::make_packet();
  av::check(av_new_packet(file.get(), static_cast<int>(jpeg.size())), "hold an image");
  std::ranges::copy(jpeg, file->data);
  const std::unique_ptr<PhotoDecoder> libjpeg = open_photo(*file, AV_CODEC_ID_MJPEG);
  const FrameFormat& format = libjpeg->info().format;
  BufferPool pool = device.make_pool(device.space());
  const Batch frame = allocate_batch(format, {{}}, device.space(), pool, 1);
  const std::optional<kernels::jpeg::Scan> scan = libjpeg->baseline_scan();
  if (!scan || !kernels::jpeg::Decoder(device).decode(*scan, frame)) return false;

  const Batch given = make_scratch_frame(format);
  const auto stream = device.make_stream();
  stream->copy_batch(frame, given);
  stream->synchronize();
  const Batch expected = make_scratch_frame(format);
  libjpeg->decode(expected);
  EXPECT_EQ(libjpeg->info().damage, "");
  EXPECT_EQ(hash_frame(given), hash_frame(expected));
  return true;
}

std::string error_of_reading(const std::filesystem::path& path, const Trim& trim) {
  try {
    read_input(path, trim);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::vector<std::size_t> hashes_by_ffmpeg(const std::filesystem::path& path,
                                          const FrameFormat& format) {
  // FFmpeg would change the range on the way from a `yuvj` format to a plain one.
  const std::string range = format.color.full_range ? "pc" : "tv";
  Command command{"-noautorotate", "-i", path};
  for (const std::string& word :
       words(fmt::format("-map 0:V:0 -fps_mode passthrough -vf scale=in_range={0}:out_range={0} "
                         "-pix_fmt {1} -f rawvideo -",
                         range, format.pixel_format_name()))) {
    command.push_back(word);
  }
  std::string raw = ffmpeg(command);
  std::vector<std::size_t> hashes;
  for (std::size_t at = 0; at < raw.size();) {
    Batch frame{.format = format};
    for (int stored = 0; stored < format.plane_count(); ++stored) {
      int plane = 0;
      while (av::data_index(format, plane) != stored) ++plane;
      const PlaneShape shape = format.plane_shape(plane);
      frame.planes[plane] = packed_at(reinterpret_cast<std::byte*>(&raw.at(at)), shape, 1);
      at += frame.planes[plane].frame_stride;
    }
    if (at > raw.size()) throw Error("ffmpeg's frames are of another size");
    hashes.push_back(hash_frame(frame));
  }
  return hashes;
}

Command words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::filesystem::path ClipTest::make_clip(const std::string& name, int frames,
                                          const std::string& options,
                                          const std::string& size) const {
  Command command = words(fmt::format("-f lavfi -i testsrc2=size={}:rate=30,trim=end_frame={} {}",
                                      size, frames, options));
  command.push_back(folder / name);
  ffmpeg(command);
  return folder / name;
}

const std::vector<ClipKind>& tricky_clips() {
  const std::string h264 = "-c:v libx264 -preset veryfast -x264-params scenecut=0:b-adapt=0:";
  const std::string hevc =
      "-c:v libx265 -preset ultrafast -x265-params log-level=error:scenecut=0:bframes=3:";
  static const std::vector<ClipKind> kClips{
      {"h264_no_b_frames.mp4", h264 + "keyint=10:bframes=0"},
      {"h264_b_frames.mp4", h264 + "keyint=12"},
      {"h264_b_frames.mkv", h264 + "keyint=12"},
      {"h264_b_frames.ts", h264 + "keyint=12"},
      {"h264_open_gop.mp4", h264 + "keyint=14:open-gop=1"},
      {"h264_intra_refresh.mp4", h264 + "keyint=12:intra-refresh=1:bframes=0:ref=1"},
      {"h264_one_key_frame.mp4", h264 + "keyint=infinite"},
      {"h264_all_key_frames.mp4", h264 + "keyint=1"},
      {"h264_edit_list.mp4", h264 + "keyint=12 -output_ts_offset -0.2"},
      {"h264_variable_rate.mp4", h264 + "keyint=12 -vf setpts=N+N*N/90 -fps_mode passthrough"},
      {"hevc_closed_gop.mp4", hevc + "keyint=12:open-gop=0"},
      {"hevc_leading_frames.mp4", hevc + "keyint=12:min-keyint=12:open-gop=0:radl=2"},
      {"hevc_open_gop.mp4", hevc + "keyint=14:open-gop=1"},
      {"hevc_open_gop_10_bit.ts", hevc + "keyint=10:open-gop=1 -pix_fmt yuv420p10le"},
  };
  return kClips;
}

std::string name_of_clip(const testing::TestParamInfo<ClipKind>& info) {
  std::string name = info.param.name;
  std::replace(name.begin(), name.end(), '.', '_');
  return name;
}

}  // namespace framepipe::test
