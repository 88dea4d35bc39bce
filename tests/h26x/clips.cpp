#include "tests/h26x/clips.h"

#include <fmt/core.h>
#include <libde265/de265.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <stdexcept>

#include "encode/h26x/stream_encoder.h"
#include "media/ffmpeg.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

extern "C" {
#include <libavutil/motion_vector.h>
}

namespace framepipe::test {
namespace {

std::uint32_t scramble(int x, int y, int seed) {
  std::uint32_t bits = x * 0x9e3779b1U ^ y * 0x85ebca77U ^ seed * 0xc2b2ae3dU;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  return (bits ^ bits >> 13) * 0x297a2d39U >> 24;
}

/// From 0 to 255, and smooth over a distance of 1.
double lumps(double x, double y, int seed) {
  const auto column = static_cast<int>(std::floor(x));
  const auto row = static_cast<int>(std::floor(y));
  const auto along = [&](int line) {
    return std::lerp(scramble(column, line, seed), scramble(column + 1, line, seed), x - column);
  };
  return std::lerp(along(row), along(row + 1), y - row);
}

/// It has smooth parts, busy parts and hard edges, since each calls for other modes.
double ground(double x, double y, int seed) {
  const double land = lumps(x / 37, y / 37, seed);
  const double detail = land < 100 ? 0 : (lumps(x / 2.5, y / 2.5, seed + 1) - 128) * land / 500;
  return 0.6 * land + (land > 170 ? 70 : 20) + detail;
}

double flight_sample(double x, double y, double time, int seed) {
  for (int mover = 0; mover < 3; ++mover) {
    const double across = std::fmod(x + 1000 - (3.3 - 2.9 * mover) * time, 130) - 30 * mover;
    const double down = std::fmod(y + 1000 - (1.2 * mover - 1) * time, 90) - 20 * mover;
    if (across > 0 && across < 27 && down > 0 && down < 21)
      return lumps(across / 4, down / 4, seed + mover);
  }
  const double turn = 0.002 * time;
  return ground(x + turn * y + 0.8 * time, y - turn * x - 1.45 * time, seed);
}

}  // namespace

std::string Clip::frame(int shown, int depth) const {
  const int number = std::max(shown - frozen_frames, 0) / repeats;
  std::string samples;
  for (int plane = 0; plane < 3; ++plane) {
    const int step = plane == 0 ? 1 : 2;
    const int seed = 7 * plane + (scene == Scene::kCuts ? 100 * (number / 11) : 0);
    for (int y = 0; y < height; y += step) {
      for (int x = 0; x < width; x += step) {
        const auto chance = static_cast<int>(scramble(x, y, 3 * number + plane));
        const double value = shown < black_frames     ? (plane == 0 ? 16 : 128)
                             : scene == Scene::kNoise ? (chance < 128 ? 0 : 256)
                             : scene == Scene::kFlat  ? ((number / 3 + plane) % 2 == 0 ? 0 : 256)
                             : scene == Scene::kSky || shown >= sky_from
                                 ? 120 + (x + 2 * y + number) / 64.0
                                 : flight_sample(x, y, speed * number, seed) + chance % 3;
        const int sample = std::clamp<int>(std::ldexp(value, depth - 8), 0, (1 << depth) - 1);
        samples += static_cast<char>(sample);
        if (depth > 8) samples += static_cast<char>(sample >> 8);
      }
    }
  }
  return samples;
}

h26x::Settings Clip::settings(const Profile& profile, double crf) const {
  FrameFormat format{.width = width, .height = height, .chroma_shift_x = 1, .chroma_shift_y = 1};
  format.depth = profile.depth;
  return {.standard = profile.standard, .format = format, .crf = crf, .keeps_reconstruction = true};
}

std::vector<std::int64_t> EncodedClip::key_frames() const {
  std::vector<std::int64_t> numbers;
  for (const h26x::CodedPicture& picture : pictures) {
    if (picture.is_key) numbers.push_back(picture.number);
  }
  return numbers;
}

EncodedClip encode_clip(const Clip& clip, const h26x::Settings& settings, Device& device,
                        EncodeOptions options) {
  h26x::StreamEncoder encoder(settings, device);
  EncodedClip result{.demand = encoder.memory_demand()};
  encoder.limit_memory(options.has_least_memory ? result.demand.least : result.demand.most);
  const auto keep = [&](h26x::CodedPicture picture) {
    if (result.pictures.size() == options.most_pictures) throw std::runtime_error("no more");
    result.pictures.push_back(std::move(picture));
  };

  BufferPool pool = device.make_pool(device.space());
  const std::unique_ptr<Stream> stream = device.make_stream();
  for (int first = 0; first < clip.frames; first += options.batch) {
    const int count = std::min(options.batch, clip.frames - first);
    const Batch batch = allocate_batch(settings.format, std::vector<FrameInfo>(count),
                                       device.space(), pool, options.batch);
    for (int i = 0; i < count; ++i) {
      std::string samples = clip.frame(first + i, settings.format.depth);
      auto* next = reinterpret_cast<std::byte*>(samples.data());
      for (int plane = 0; plane < 3; ++plane) {
        const Plane from = packed_at(next, settings.format.plane_shape(plane), 1);
        stream->copy(from, batch.planes[plane].frame_range(i, 1));
        next += from.frame_stride;
      }
      stream->synchronize();
    }
    encoder.encode(batch, keep);
    if (settings.zero_delay) {
      EXPECT_EQ(result.pictures.size(), first + count);
    }
  }
  encoder.flush(keep);

  const std::vector<std::uint8_t> header = h26x::parameter_sets_of(settings);
  result.stream.assign(header.begin(), header.end());
  std::map<std::int64_t, const h26x::CodedPicture*> shown;
  for (const h26x::CodedPicture& picture : result.pictures) {
    result.stream.append(picture.bytes.begin(), picture.bytes.end());
    shown[picture.number] = &picture;
  }
  for (const auto& entry : shown)
    result.reconstruction.append(entry.second->reconstruction.begin(),
                                 entry.second->reconstruction.end());
  return result;
}

std::string decode_strictly(const std::string& stream, h26x::Standard standard) {
  const TempFolder folder;
  write_file(folder / "stream", stream);
  const ProcessResult result = run_process(
      {"ffmpeg", "-v", "error", "-xerror", "-err_detect", "explode+bitstream+buffer+crccheck", "-f",
       standard == h26x::Standard::kHevc ? "hevc" : "h264", "-i", folder / "stream", "-fps_mode",
       "passthrough", "-f", "rawvideo", "-"});
  if (result.status != 0 || !result.err.empty())
    throw std::runtime_error("FFmpeg says: " + result.err);
  return result.out;
}

std::string decode_with_libde265(const std::string& stream) {
  const std::unique_ptr<void, decltype(&de265_free_decoder)> owner(de265_new_decoder(),
                                                                   de265_free_decoder);
  de265_decoder_context* decoder = owner.get();
  const auto check = [](de265_error error) {
    if (error != DE265_OK) throw std::runtime_error(de265_get_error_text(error));
  };
  check(de265_push_data(decoder, stream.data(), static_cast<int>(stream.size()), 0, nullptr));
  check(de265_flush_data(decoder));
  std::string frames;
  for (int more = 1; more != 0;) {
    check(de265_decode(decoder, &more));
    check(de265_get_warning(decoder));
    while (const de265_image* image = de265_get_next_picture(decoder)) {
      for (int plane = 0; plane < 3; ++plane) {
        int pitch = 0;
        const std::uint8_t* row = de265_get_image_plane(image, plane, &pitch);
        const int bytes = de265_get_image_width(image, plane) *
                          ceil_div(de265_get_bits_per_pixel(image, plane), 8);
        for (int y = 0; y < de265_get_image_height(image, plane); ++y, row += pitch)
          frames.append(row, row + bytes);
      }
    }
  }
  return frames;
}

double longest_vertical_vector(const EncodedClip& encoded) {
  const av::CodecContext decoder = av::make_codec_context(avcodec_find_decoder(AV_CODEC_ID_H264));
  decoder->export_side_data |= AV_CODEC_EXPORT_DATA_MVS;
  av::check(avcodec_open2(decoder.get(), nullptr, nullptr), "open the decoder");
  const av::Frame frame = av::make_frame();
  double longest = 0;
  const auto decode = [&](const AVPacket* packet) {
    av::check(avcodec_send_packet(decoder.get(), packet), "decode");
    while (avcodec_receive_frame(decoder.get(), frame.get()) == 0) {
      const auto* data = av_frame_get_side_data(frame.get(), AV_FRAME_DATA_MOTION_VECTORS);
      if (data == nullptr) continue;
      for (const auto& vector : std::span(reinterpret_cast<const AVMotionVector*>(data->data),
                                          data->size / sizeof(AVMotionVector)))
        longest = std::max(longest, std::abs(1.0 * vector.motion_y / vector.motion_scale));
    }
  };
  // The first packet has the parameter sets too.
  std::size_t end = encoded.stream.size();
  for (const h26x::CodedPicture& picture : encoded.pictures) end -= picture.bytes.size();
  std::size_t start = 0;
  for (const h26x::CodedPicture& picture : encoded.pictures) {
    end += picture.bytes.size();
    const av::Packet packet = av::make_packet();
    av::check(av_new_packet(packet.get(), static_cast<int>(end - start)), "make a packet");
    start += encoded.stream.copy(reinterpret_cast<char*>(packet->data), end - start, start);
    decode(packet.get());
  }
  decode(nullptr);
  return longest;
}

std::vector<int> samples_of(const std::string& frames, int depth) {
  std::vector<int> samples;
  for (std::size_t at = 0; at < frames.size();) {
    samples.push_back(static_cast<std::uint8_t>(frames[at++]));
    if (depth > 8) samples.back() |= frames.at(at++) << 8;
  }
  return samples;
}

double psnr(const Clip& clip, const std::string& frames, int depth) {
  const std::vector<int> samples = samples_of(frames, depth);
  double sum = 0;
  std::size_t at = 0;
  for (int number = 0; number < clip.frames; ++number) {
    for (const int sample : samples_of(clip.frame(number, depth), depth)) {
      const int error = sample - samples.at(at++);
      sum += error * error;
    }
  }
  return 10 * std::log10(std::pow((1 << depth) - 1, 2) * static_cast<double>(at) / sum);
}

std::vector<Corner> corners(const Profile& profile) {
  std::vector<Corner> all;
  const auto add = [&](const std::string& name, const Clip& clip,
                       double crf = 23) -> h26x::Settings& {
    all.push_back({name, clip, clip.settings(profile, crf)});
    all.back().settings.writes_hashes = true;
    return all.back().settings;
  };
  for (const auto& [width, height] :
       {std::pair{2, 2}, {16, 16}, {18, 2}, {2, 50}, {146, 70}, {4110, 18}, {34, 1090}})
    add(fmt::format("size_{}x{}", width, height), {.width = width, .height = height, .frames = 11});
  for (const int crf : {1, 10, 35, 51}) {
    add(fmt::format("flight_crf_{}", crf), {}, crf);
    add(fmt::format("noise_crf_{}", crf), {Scene::kNoise, 82, 50, 10}, crf);
    add(fmt::format("flat_crf_{}", crf), {Scene::kFlat, 82, 50, 10}, crf);
  }
  for (int frames = 1; frames <= 9; ++frames)
    add(fmt::format("frames_{}", frames), {Scene::kFlight, 64, 48, frames});
  for (const int gop : {1, 2, 3, 4, 5, 7, 13})
    add(fmt::format("gop_{}", gop), {Scene::kFlight, 64, 48, 30}).gop = gop;
  add("cuts", {.scene = Scene::kCuts, .frames = 40});
  add("sky", {Scene::kSky}, 18);
  add("still", {.speed = 0});
  add("several_tiles_each_way", {Scene::kFlight, 1100, 560, 10, 6});
  add("intra_across_tiles", kSecondCut);
  add("fast", {.width = 320, .height = 180, .speed = 14});
  add("long_enough_for_the_counters_to_wrap", {Scene::kFlight, 32, 32, 300}).gop = 1000;
  add("ultrafast", {}).effort = h26x::Effort::kUltrafast;
  add("superfast", {}).effort = h26x::Effort::kSuperfast;
  add("zero_delay", {.scene = Scene::kCuts}).zero_delay = true;
  add("ceiling", {.frames = 70}, 10).bitrate = 100'000;
  h26x::Settings& average = add("bitrate", {.frames = 70});
  average.crf.reset();
  average.bitrate = 100'000;

  std::mt19937 random(264);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int i = 0; i < 12; ++i) {
    const Clip clip{i % 2 == 0 ? Scene::kFlight : Scene::kCuts, 2 * up_to(110), 2 * up_to(70),
                    up_to(30), up_to(40) / 4.0};
    add(fmt::format("seeded_{}", i), clip, up_to(51));
  }
  return all;
}

}  // namespace framepipe::test
