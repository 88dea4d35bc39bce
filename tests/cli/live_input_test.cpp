// Live feeds on the way in.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/cli/live.h"

namespace framepipe::test {
namespace {

using LiveInput = LiveProgram;

const Command kWithTone{"-f", "lavfi", "-i", "sine", "-shortest", "-c:a", "aac"};

TEST_F(LiveInput, EachFrameIsWrittenBeforeTheNextIsSent) {
  // FFmpeg cannot tell what this data is.
  write_file(folder / "data.bin", std::string(3000, 'k'));
  const auto feed = make_feed(
      "feed.ts", 60,
      {"-f", "data", "-i", folder / "data.bin", "-map", "0", "-map", "1", "-c:d", "copy"});
  // `dehaze` has a meter, and so would wait for the next batch on a GPU.
  write_file(folder / "two.yaml", "chain: [dehaze]\noutputs: [{path: '-'}, {path: out.ts}]");
  start_on_tcp({"two.yaml", "--batch=8", "--streams=4", "--threads=4"});
  send(feed, 0, 40);
  for (int sent = 41; sent <= 60; ++sent) {
    send(feed, sent - 1, sent);
    wait_for_frames(sent - kFramesInDemuxer);
    wait_until("the encoded frame", [&] {
      return std::ssize(frames_of_stream(read_file(folder / "out.partial.ts"))) >=
             sent - kFramesInDemuxer;
    });
  }
  sender->close();
  const ProcessResult result = finish();
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(result.out == succeed({"run", "dehaze", "feed.ts", "-o", "-"}).out);
  EXPECT_THAT(result.err, testing::ContainsRegex("latency +median .* 0 frames dropped"));

  EXPECT_EQ(summary()["live"], true);
  EXPECT_EQ(summary()["frames_dropped"], 0);
  EXPECT_GT(summary()["median_latency_ms"], 0);
  EXPECT_GE(summary()["worst_latency_ms"], summary()["median_latency_ms"]);
  EXPECT_GT(records().front()["latency_ms"], 0);
  EXPECT_LE(records().front()["latency_ms"], summary()["worst_latency_ms"]);
}

TEST_F(LiveInput, LostPacketsDoNotEndTheRun) {
  auto feed = make_feed("feed.ts", 62, {"-crf", "5"});
  feed[23].erase(188, 2 * 188);
  feed.erase(feed.begin() + 33, feed.begin() + 36);
  start_on_udp({"equalize", "-o", "-"});
  send(feed, 0, 40);
  wait_for_frames(30);  // or the socket's buffer might lose more
  send(feed, 40, feed.size());
  wait_for_frames(57);
  const ProcessResult result = finish(SIGINT);
  EXPECT_EQ(result.status, 128 + SIGINT);
  write_file(folder / "got.y4m", result.out);
  succeed({"run", "equalize", "feed.ts", "--frames=60", "-o", "whole.y4m"});
  // From the next key frame on, the picture is right again.
  const std::size_t bytes = std::size_t{20} * 96 * 64 * 3 / 2;
  const std::string whole = raw_frames("whole.y4m");
  EXPECT_TRUE(raw_frames("got.y4m").ends_with(whole.substr(whole.size() - bytes)));
}

TEST_F(LiveInput, ASenderThatStartsAfreshOnUdpStaysOnOneTimeline) {
  const auto feed = make_feed("feed.ts", 45, kWithTone);
  start_on_udp({"equalize", "-o", "out.ts", "--frames=85"});
  send(feed);
  wait_for_frames(45 - kFramesInDemuxer);
  send(feed);
  const ProcessResult result = finish();
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, Not(HasSubstr("nudged")));
  const std::vector<std::string> times = probe("out.ts", "frame=pts");
  ASSERT_EQ(times.size(), 85);
  for (std::size_t i = 1; i < times.size(); ++i)
    EXPECT_GE(std::stoll(times[i]) - std::stoll(times[i - 1]), 3000) << i;
  EXPECT_GT(probe("out.ts", "packet=pts", "a:0").size(),
            probe("feed.ts", "packet=pts", "a:0").size());
}

TEST_F(LiveInput, ASenderThatReturnsIsConnectedToAgain) {
  // FLV gives its parameter sets once for each connection, and these differ.
  make_clip("a.flv", 30, kWithTone + Command{"-c:v", "libx264", "-tune", "zerolatency"});
  make_clip(
      "b.flv", 30,
      kWithTone + Command{"-c:v", "libx264", "-tune", "zerolatency", "-profile:v", "baseline"});
  make_clip("c.flv", 30, {"-c:v", "flv"});
  start_on_tcp({"gray", "-o", "out.mkv", "--set=outputs.0.crf=0", "--idle-timeout=600"});
  for (const char* name : {"a.flv", "b.flv", "c.flv"}) {
    if (name[0] != 'a') sender = server.accept();
    sender->send(read_file(folder / name));
    sender->close();
  }
  const ProcessResult result = finish();
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("the feed is back"));
  EXPECT_THAT(result.err, HasSubstr("it came back as flv1, and began as h264"));
  succeed({"run", "gray", "a.flv", "b.flv", "--set=outputs.0.crf=0", "-o", "{stem}.mkv"});
  EXPECT_TRUE(raw_frames("out.mkv") == raw_frames("a.mkv") + raw_frames("b.mkv"));
  EXPECT_GT(probe("out.mkv", "packet=pts", "a:0").size(),
            probe("a.flv", "packet=pts", "a:0").size() * 3 / 2);
}

TEST_F(LiveInput, IdleTimeoutEndsTheRunWithEveryFrame) {
  make_feed("feed.ts", 20);
  // The feed is there before the program starts, so that only the silence after it is timed.
  const ProcessResult result = shell(
      "mkfifo pipe; exec 3<>pipe; cat feed.ts >&3\n"
      "framepipe run equalize pipe --latency low --idle-timeout 1 -o out.mp4");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("no frame has come for 1 s"));
  EXPECT_EQ(frame_count("out.mp4"), 20);

  server.listen();
  const ProcessResult silent =
      framepipe({"run", "equalize", "tcp://" + server.host(), "--idle-timeout=0.1"});
  EXPECT_EQ(silent.status, 1);
  EXPECT_THAT(silent.err, HasSubstr("no video came before the idle_timeout"));
}

TEST_F(LiveInput, ARunThatCannotKeepUpDropsFramesAndSaysSo) {
  const auto feed = make_feed("feed.ts", 30);
  mkfifo((folder / "slow").c_str(), 0600);
  const Descriptor pipe(open((folder / "slow").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  start_on_tcp({"resize", "--set=resize.width=640", "-o", "slow", "--max-backlog=0.01"});
  std::string bytes(1 << 20, '\0');
  int sent = 0;
  wait_until("the warning", [&] {
    send(feed, sent, sent + 1);
    ++sent;
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    std::ignore = read(pipe.get(), bytes.data(), 1 << 15);
    return has_logged("cannot keep up with the feed");
  });
  sender->close();
  fcntl(pipe.get(), F_SETFL, 0);
  while (read(pipe.get(), bytes.data(), bytes.size()) > 0) continue;
  finish();
  EXPECT_GT(summary()["frames_dropped"], 0);
  EXPECT_EQ(summary()["frames"].get<int>() + summary()["frames_dropped"].get<int>(), sent);
}

TEST_F(LiveInput, FilesAndDownloadsAreNotLive) {
  make_feed("feed.ts", 20);
  std::string bytes = read_file(folder / "feed.ts");
  server.listen();
  const auto is_live = [&](const std::string& address, const std::string& head, const char* flag) {
    start({"equalize", address, flag, "--no-output"});
    Socket caller = server.accept();
    std::string request;
    wait_until("the request",
               [&] { return head.empty() || (request += caller.receive()).ends_with("\r\n\r\n"); });
    caller.send(head + bytes);
    caller.close();
    const int status = finish().status;
    // FFmpeg 9 reports the last chunk as an error, in its own program too.
    EXPECT_TRUE(status == 0 || (status == 3 && head.find("chunked") != std::string::npos)) << head;
    EXPECT_EQ(summary()["frames"], 20);
    return summary()["live"].get<bool>();
  };
  const std::string web = "http://" + server.host() + "/feed.ts";
  const std::string ok = "HTTP/1.0 200 OK\r\n";
  const std::string length = "Content-Length: " + std::to_string(bytes.size()) + "\r\n";
  EXPECT_FALSE(is_live(web, ok + length + "\r\n", "--latency=auto"));
  const std::string chunked =
      fmt::format("{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n", ok, bytes.size());
  bytes += "\r\n0\r\n\r\n";
  EXPECT_FALSE(is_live(web, chunked, "--latency=auto"));
  EXPECT_TRUE(is_live(web, chunked, "--latency=low"));
  EXPECT_THAT(succeed({"check", "equalize", "feed.ts", "--latency=low"}).out,
              Not(HasSubstr("live")));
}

TEST_F(LiveInput, AFeedAtNormalLatencyIsStillARecording) {
  const auto feed = make_feed("feed.ts", 200);
  start_on_tcp({"equalize", "--latency=normal", "--batch=1", "-o", "out.mp4"});
  send(feed);
  wait_for_frames(100);
  EXPECT_EQ(finish(SIGTERM).status, 128 + SIGTERM);
  EXPECT_GE(frame_count("out.mp4"), 100);
  EXPECT_THAT(probe("out.mp4", "frame=pict_type"), testing::Contains("B"));
}

TEST_F(LiveInput, SoundIsEvenFromItsFirstPacket) {
  make_feed("feed.ts", 45, kWithTone);
  ASSERT_EQ(shell("cat feed.ts | framepipe run equalize - --latency low -o out.mp4").status, 0);
  const std::vector<std::string> times = probe("out.mp4", "packet=pts", "a:0");
  ASSERT_GT(times.size(), 50);
  for (std::size_t i = 2; i < times.size(); ++i)
    EXPECT_NEAR(std::stod(times[i]) - std::stod(times[i - 1]), 1024, 2) << i;
}

TEST_F(LiveInput, CheckPrintsTheDelayOfLookingAhead) {
  make_clip("in.y4m", 10);
  EXPECT_THAT(succeed({"check", "denoise", "in.y4m", "--set=denoise.frames=3"}).out,
              testing::ContainsRegex("delay +3 frames \\(100 ms\\)"));
  EXPECT_THAT(succeed({"check", "equalize", "in.y4m", "--latency=low"}).out,
              testing::ContainsRegex("delay +none"));
  EXPECT_THAT(succeed({"check", "select", "in.y4m", "--set=select.overlap=0.5"}).out,
              testing::ContainsRegex("delay +as long as it takes to select"));
}

TEST_F(LiveInput, AnAddressKeepsItsSecrets) {
  make_clip("feed.flv", 20, {"-c:v", "libx264", "-metadata", "title=from hunter2's camera"});
  server.listen();
  start({"equalize", "tcp://pilot:hunter2@" + server.host() + "?token=opensesame", "-v",
         "--report=report.html"});
  server.accept().send(read_file(folder / "feed.flv"));
  const ProcessResult result = finish();
  EXPECT_EQ(result.status, 0) << result.err;
  const std::string video = "127.0.0.1_" + std::to_string(server.port()) + "_equalize.mp4";
  EXPECT_THAT(files(), ElementsAre(video, "feed.flv", "report.html", "stats.jsonl"));
  EXPECT_EQ(summary()["input"], "tcp://***@" + server.host() + "?token=***");

  const Socket refusing = Socket::tcp();
  const ProcessResult failed =
      framepipe({"run", "equalize", "rtsp://pilot:hunter2@" + refusing.host(), "-v", "--stats=-"});
  EXPECT_THAT(failed.err, HasSubstr("cannot read rtsp://***@127.0.0.1"));
  for (const std::string& text :
       {result.err, failed.err, failed.out, read_file(folder / video),
        read_file(folder / "report.html"), read_file(folder / "stats.jsonl")}) {
    for (const char* secret : {"pilot", "hunter2", "opensesame"})
      EXPECT_EQ(text.find(secret), std::string::npos) << secret;
  }
}

}  // namespace
}  // namespace framepipe::test
