// Names, pipes, limits and memory.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "core/cpu_device.h"
#include "framepipe/error.h"
#include "media/output_tag.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using namespace decode;

using testing::HasSubstr;

/// A TCP server on a free loopback port.
class LocalServer {
 public:
  LocalServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_, any, size) != 0 || listen(socket_, 4) != 0 ||
        getsockname(socket_, any, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    host_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
  }
  ~LocalServer() { close(socket_); }

  const std::string& host() const { return host_; }

  /// Sends `content` to a caller who is waiting, if there is one.
  bool answer(const std::string& content) const {
    const int caller = accept(socket_, nullptr, nullptr);
    if (caller < 0) return false;
    send(caller, content.data(), content.size(), MSG_NOSIGNAL);
    close(caller);
    return true;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  std::string host_;
};

class Inputs : public ClipTest {
 protected:
  std::filesystem::path make_pipe() const {
    mkfifo((folder / "pipe").c_str(), 0600);
    return folder / "pipe";
  }
};

TEST_F(Inputs, FileNamesAreOnlyNames) {
  const std::vector sources{make_clip("a.mp4", 2, ""), make_clip("a.jpg", 1, "")};
  const auto home = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  for (const auto& source : sources) {
    const Reading expected = read_input(source);
    std::filesystem::copy(source, "shot1" + source.extension().string());
    for (const std::string stem : {"shot%d", "12:30 'a' \"b\"", "concat:a", "{x}*?[1]", "-полёт"}) {
      std::filesystem::copy(source, stem + source.extension().string());
      const Reading reading = read_input(stem + source.extension().string());
      EXPECT_EQ(reading.frames, expected.frames) << stem;
      EXPECT_EQ(reading.recording.is_photo, expected.recording.is_photo) << stem;
    }
  }
  EXPECT_THAT(error_of_reading("concat:a.mp4|a.mp4"), HasSubstr("No such file"));
  std::filesystem::current_path(home);
}

TEST_F(Inputs, PlaylistsOpenNothing) {
  const LocalServer server;
  const std::string address = "http://" + server.host() + "/a.ts";
  make_clip("a.ts", 2, "");
  write_file(folder / "a.m3u8",
             "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + address + "\n#EXT-X-ENDLIST\n");
  write_file(folder / "list.mp4", "ffconcat version 1.0\nfile a.ts\nfile " + address + "\n");
  EXPECT_THAT(error_of_reading(folder / "a.m3u8"), HasSubstr("playlist"));
  EXPECT_THAT(error_of_reading(folder / "list.mp4"), HasSubstr("playlist"));
  EXPECT_FALSE(server.answer(""));
}

TEST_F(Inputs, AnAddressThatWasTypedIsOpened) {
  if (ffmpeg({"-protocols"}).find(" tcp") == std::string::npos) GTEST_SKIP() << "FFmpeg lacks TCP";
  const auto path = make_clip("a.ts", 5, "");
  const LocalServer server;
  const std::jthread serving([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && !server.answer(read_file(path))) std::this_thread::yield();
  });
  EXPECT_EQ(read_input("tcp://" + server.host()).frames, read_input(path).frames);
}

TEST_F(Inputs, WhatIsNoVideoIsNamed) {
  write_file(folder / "empty.mp4", "");
  write_file(folder / "notes.txt", std::string(2000, 'a'));
  ffmpeg({"-f", "lavfi", "-i", "sine=duration=0.1", folder / "sound.wav"});
  EXPECT_THAT(error_of_reading(folder / "none.mp4"), HasSubstr("none.mp4: No such file"));
  EXPECT_THAT(error_of_reading(folder / "none_%d.png"), HasSubstr("No such file"));
  EXPECT_THAT(error_of_reading(folder.path()), HasSubstr("folder"));
  EXPECT_THAT(error_of_reading(folder / "empty.mp4"), HasSubstr("is empty"));
  EXPECT_THAT(error_of_reading(folder / "notes.txt"), HasSubstr("not a video"));
  EXPECT_THAT(error_of_reading(folder / "sound.wav"), HasSubstr("no video"));
}

TEST_F(Inputs, FramesPastTheLimitAreRefused) {
  write_file(folder / "wide.pgm", "P5\n16385 1\n255\n" + std::string(16385, 'a'));
  write_file(folder / "huge.ppm", "P6\n60000 60000\n255\nabc");
  write_file(folder / "tall.y4m", "YUV4MPEG2 W9000 H20000 F30:1 C420\nFRAME\nabc");
  write_file(folder / "huge.y4m", "YUV4MPEG2 W60000 H60000 F30:1 C420\nFRAME\nabc");
  make_clip("wide.png", 1, "", "16400x2");
  for (const char* name : {"wide.pgm", "huge.ppm", "tall.y4m", "huge.y4m", "wide.png"})
    EXPECT_THAT(error_of_reading(folder / name), HasSubstr("16384 on a side")) << name;
  write_file(folder / "most.pgm", "P5\n16384 1\n255\n" + std::string(16384, 'a'));
  EXPECT_EQ(read_input(folder / "most.pgm").frames.size(), 1);
}

TEST_F(Inputs, APipeGivesWhatTheFileDoes) {
  const auto path = make_clip("a.y4m", 20, "");
  const auto pipe = make_pipe();
  const std::jthread writer([&] { write_file(pipe, read_file(path)); });
  EXPECT_EQ(read_input(pipe, {.start_seconds = 0.2}).frames,
            read_input(path, {.start_seconds = 0.2}).frames);
}

TEST_F(Inputs, AStopEndsAWaitForData) {
  const std::string clip = read_file(make_clip("a.y4m", 4, ""));
  const auto pipe = make_pipe();
  const auto stop_soon = [](std::stop_source& stop) {
    return std::jthread([&stop] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      stop.request_stop();
    });
  };
  std::stop_source before_any_data;
  const std::jthread first = stop_soon(before_any_data);
  EXPECT_THROW(open_input({.path = pipe, .stop = before_any_data.get_token()}), Error);

  std::fstream writer(pipe);  // stays open, and silent
  writer << clip << std::flush;
  std::stop_source midway;
  const auto device = open_cpu_device(1);
  const auto input = open_input({.path = pipe, .stop = midway.get_token()});
  const auto source = input->decode(*device, {}, {});
  ASSERT_TRUE(source->next());
  const std::jthread second = stop_soon(midway);
  EXPECT_EQ(read_source(*source, *device).damage, std::nullopt);
}

TEST_F(Inputs, MemoryStaysWithinThePlan) {
  for (const auto& path : {make_clip("a.mp4", 600, "-c:v libx264 -preset faster", "192x128"),
                           make_clip("b.mp4", 200, "-c:v libx265 -preset superfast", "192x128"),
                           make_clip("a.nut", 200, "-c:v rawvideo -pix_fmt rgb24", "192x128")}) {
    const auto device = open_cpu_device(1);
    const auto input = open_input({.path = path});
    const DecoderPlan fastest = input->decode(*device, {.threads = 8}, {})->plan();
    EXPECT_EQ(device->budget(MemorySpace::kHost).peak(), 0);

    const auto source =
        input->decode(*device, {.threads = 8, .host_bytes = fastest.host_bytes - 1}, {});
    EXPECT_THAT(source->plan().name, HasSubstr("7 threads"));
    read_source(*source, *device);
    EXPECT_GT(device->budget(MemorySpace::kHost).peak(), 0);
    EXPECT_LE(device->budget(MemorySpace::kHost).peak(), source->plan().host_bytes) << path;
  }
}

TEST_F(Inputs, ACapThatIsTooLowIsAnErrorAndNotDamage) {
  EXPECT_THROW(
      read_input({.path = make_clip("a.mp4", 30, "")}, *open_cpu_device(1, 30'000), {.threads = 4}),
      OutOfMemory);
}

TEST_F(Inputs, ASidecarIsFoundInEitherCase) {
  const auto path = make_clip("DJI_0001.MP4", 1, "");
  EXPECT_TRUE(read_input(path).recording.sidecars.empty());
  for (const char* name : {"DJI_0001.srt", "DJI_0001.SRT"}) {
    write_file(folder / name, "1\n");
    EXPECT_EQ(read_input(path).recording.sidecars, std::vector{folder / name});
  }
}

TEST_F(Inputs, ASidecarLocatesTheFrames) {
  const auto path = make_clip("a.mp4", 2, "");
  write_file(folder / "a.SRT",
             "1\n00:00:00,000 --> 00:00:00,033\n[latitude: 41.5] [longitude: 2.25]\n");
  const media::Position position = read_input(path).recording.locate(0).position.value();
  EXPECT_EQ(position.latitude, 41.5);
  EXPECT_EQ(position.longitude, 2.25);
}

TEST_F(Inputs, OwnOutputsAreKnownByTheirTag) {
  // Large enough that the tags at its end are out of the first bytes' reach.
  const auto plain = make_clip("plain.mov", 30, "-c:v rawvideo -pix_fmt uyvy422");
  ffmpeg({"-i", plain, "-c", "copy", "-metadata:s:v",
          fmt::format("handler_name={} 1", media::kOutputTag), folder / "ours.mov"});
  write_file(folder / "ours.pgm", fmt::format("P2\n# {} 1\n1 1\n255\n0\n", media::kOutputTag));
  EXPECT_TRUE(is_framepipe_output(folder / "ours.mov"));
  EXPECT_TRUE(is_framepipe_output(folder / "ours.pgm"));
  EXPECT_FALSE(is_framepipe_output(plain));
  EXPECT_FALSE(is_framepipe_output(make_pipe()));
}

TEST(WorkingDecoders, IncludeSoftware) {
  EXPECT_THAT(working_decoders(*open_cpu_device(1)), testing::Contains("h264 (software)"));
}

}  // namespace
}  // namespace framepipe::test
