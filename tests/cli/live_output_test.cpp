// Addresses as outputs.

#include <csignal>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/stopwatch.h"
#include "tests/cli/live.h"

namespace framepipe::test {
namespace {

struct Protocol {
  std::string scheme;
  std::string path;
  std::string listening;  ///< what the receiver adds to the address
  Command options;        ///< the receiver's
  bool is_on_udp = false;
  bool carries_data = true;
};

const std::vector<Protocol> kProtocols{
    {"udp", "", "?localaddr=127.0.0.1", {}, true},
    {"rtp", "", "", {"-protocol_whitelist", "file,rtp,udp", "-localaddr", "127.0.0.1"}, true},
    {"srt", "", "?mode=listener", {}, true},
    {"tcp", "", "?listen=1"},
    {"rtmp", "/live/opensesame", "", {"-listen", "1"}, false, false},
    {"rtsp", "/drone", "", {"-rtsp_flags", "listen", "-listen_timeout", "600"}, false, false},
};

class SentByProtocol : public LiveProgram, public testing::WithParamInterface<Protocol> {};

TEST_P(SentByProtocol, FfmpegReceivesThePictureTheSoundAndTheData) {
  const Protocol& protocol = GetParam();
  if (protocol.scheme == "srt" && !has_protocol("srt")) GTEST_SKIP() << "FFmpeg lacks SRT";
  write_file(folder / "data.bin", std::string(40'000, 'k'));
  const auto feed =
      make_feed("in.ts", 45,
                {"-f", "lavfi", "-i", "sine=duration=1.5", "-f", "data", "-i", folder / "data.bin",
                 "-map", "0", "-map", "1", "-map", "2", "-c:a", "aac", "-c:d", "copy"});
  const int port = protocol.is_on_udp ? free_udp_port() : free_tcp_port();
  const std::string address =
      protocol.scheme + "://127.0.0.1:" + std::to_string(port) + protocol.path;
  std::string source = address + protocol.listening;
  if (protocol.scheme == "rtp") {  // with no description, FFmpeg loses packets as it starts
    source = folder / "rtp.sdp";
    write_file(source,
               "v=0\nc=IN IP4 127.0.0.1\nm=video " + std::to_string(port) + " RTP/AVP 33\n");
  }
  Process receiver(
      Command{"ffmpeg", "-v", "error", "-analyzeduration", "300000", "-max_probe_packets", "1"} +
      protocol.options +
      Command{"-i", source, "-map", "0", "-c", "copy", "-frames:v", "15", "-f", "mpegts",
              folder / "got.ts"});
  wait_for_port(port);

  write_file(folder / "send.yaml", "outputs: [{path: '" + address + "', crf: 0, gop: 5}]");
  start_on_tcp({"send.yaml", "-v"});
  int sent = 40;
  send(feed, 0, sent);
  wait_until("the receiver", [&] {
    wait_for_frames(sent - kFramesInDemuxer);
    send(feed, sent, sent + 1);
    ++sent;
    return receiver.has_ended();
  });
  const ProcessResult result = finish(SIGTERM);
  EXPECT_THAT(result.err + read_file(folder / "stats.jsonl"), Not(HasSubstr("opensesame")));
  const ProcessResult received = receiver.wait();
  ASSERT_EQ(received.status, 0) << received.err;

  EXPECT_EQ(frame_count("got.ts"), 15);
  const std::string pictures = raw_frames("in.ts");
  EXPECT_NE((pictures + pictures).find(raw_frames("got.ts")), std::string::npos);
  EXPECT_THAT(probe("got.ts", "frame=nb_samples", "a:0"), testing::Contains("1024"));
  EXPECT_EQ(probe("got.ts", "stream=index", "d").empty(), !protocol.carries_data);
  EXPECT_EQ(summary()["dropped_streams"].empty(), protocol.carries_data) << summary();
  EXPECT_THAT(files(), testing::Each(Not(HasSubstr("127.0.0.1"))));
}

INSTANTIATE_TEST_SUITE_P(, SentByProtocol, testing::ValuesIn(kProtocols),
                         [](const auto& test) { return test.param.scheme; });

class LiveOutput : public LiveProgram {
 protected:
  /// Records a feed, and sends it on to `viewer`.
  void start_with_viewer(const std::string& keys = "") {
    write_file(folder / "both.yaml", "outputs: [{path: 'tcp://" + viewer.host() + "'" + keys +
                                         "}, {path: out.mkv, preset: ultrafast, crf: 40}]");
    start_on_tcp({"both.yaml"});
    send(feed, 0, sent = 40);
  }

  /// Sends frame after frame, each once the recording has those before it.
  void send_until(std::string_view what, const std::function<bool()>& is_true) {
    wait_until(what, [&] {
      wait_for_frames(sent - kFramesInDemuxer);
      send(feed, sent, sent + 1);
      ++sent;
      return is_true();
    });
    wait_for_frames(sent - kFramesInDemuxer);
  }

  Socket viewer = Socket::tcp();
  std::vector<std::string> feed;
  int sent = 0;
};

TEST_F(LiveOutput, AReceiverThatStallsDoesNotHoldUpTheRecording) {
  feed = make_feed("feed.ts", 10,
                   {"-vf", "scale=320:240,noise=alls=100:allf=t", "-preset", "ultrafast"});
  viewer.listen();
  start_with_viewer(", crf: 0, preset: ultrafast");
  const Socket stalled = viewer.accept();
  send_until("the warning", [&] { return has_logged("this output drops frames"); });
  EXPECT_EQ(finish(SIGTERM).status, 128 + SIGTERM);
  const nlohmann::json stream = summary()["outputs"][0];
  EXPECT_GT(stream["frames_dropped"], 0);
  EXPECT_EQ(stream["frames"].get<int>() + stream["frames_dropped"].get<int>(),
            sent - kFramesInDemuxer);
  EXPECT_EQ(frame_count(summary()["outputs"][1]["path"]), sent - kFramesInDemuxer);
}

TEST_F(LiveOutput, AReceiverThatComesLateOrReturnsStartsAtAKeyFrame) {
  feed = make_feed("feed.ts", 30);
  start_with_viewer();
  send_until("the refusal", [&] { return has_logged("Connection refused"); });
  viewer.listen();
  for (int visit = 0; visit < 2; ++visit) {
    send_until("a call", [&] { return viewer.has_caller(); });
    const Socket connection = viewer.accept();
    std::string stream;
    send_until("frames",
               [&] { return frames_of_stream(stream += connection.receive()).size() > 31; });
    write_file(folder / "got.ts", stream);
    const std::vector<std::string> keys = probe("got.ts", "packet=flags");
    for (int frame = 0; frame <= 30; ++frame)
      EXPECT_EQ(keys.at(frame).starts_with('K'), frame % 30 == 0) << frame;
  }
  sender->close();
  EXPECT_THAT(finish().status, testing::AnyOf(0, 3));
  EXPECT_GE(summary()["outputs"][0]["connections"], 2);
  EXPECT_EQ(frame_count("out.mkv"), sent);
}

TEST_F(LiveOutput, AFileIsSentWholeAndNoFasterThanItPlays) {
  make_clip("in.y4m", 31, {"-s", "32x32"});
  viewer.listen();
  const Stopwatch clock;
  succeed({"run", "blur", "in.y4m", "-o", "tcp://" + viewer.host()});
  EXPECT_GT(clock.seconds(), 1);  // no machine is too slow for this
  EXPECT_EQ(frames_of_stream(viewer.accept().receive()).size(), 31);
}

TEST_F(LiveOutput, APacedFileHasNoBottleneck) {
  // One frame is never late, and this one plays for less time than any run takes.
  make_clip("in.y4m", 1, {"-r", "10000"});
  viewer.listen();
  const ProcessResult result = succeed({"run", "blur", "in.y4m", "-o", "tcp://" + viewer.host()});
  EXPECT_THAT(result.out + result.err,
              HasSubstr("none; a file is sent at the speed that it plays"));
}

TEST_F(LiveOutput, AnAddressGetsNoAdviceOnTypesOfFile) {
  write_file(folder / "cues.srt", "1\n00:00:00,000 --> 00:00:01,000\nhello\n");
  make_clip("in.mkv", 3,
            {"-f", "lavfi", "-i", "sine=duration=0.1", "-i", folder / "cues.srt", "-c:a", "flac"});
  const auto log_for = [&](const std::string& output) {
    return framepipe({"run", "blur", "in.mkv", "-o", output}).err;
  };
  EXPECT_THAT(log_for("a.ts"), testing::AllOf(HasSubstr("some loss; .mov and .mkv keep it"),
                                              HasSubstr("cannot hold it; try .mkv")));
  for (const std::string& address :
       {"rtsp://" + viewer.host() + "/drone", "tcp://" + viewer.host()}) {
    EXPECT_THAT(log_for(address),
                testing::AllOf(HasSubstr("with some loss"), HasSubstr("cannot hold it"),
                               Not(HasSubstr("keep it exactly")), Not(HasSubstr("try .mkv"))));
  }
}

TEST_F(LiveOutput, AnAddressThatNeverTakesAFrameFailsOnlyAtTheEnd) {
  make_clip("in.y4m", 3);
  const ProcessResult result = framepipe(
      {"run", "blur", "in.y4m", "-v", "--set",
       "outputs=[{path: 'rtmp://" + viewer.host() + "/live/opensesame'}, {path: a.mp4}]"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err,
              testing::ContainsRegex("could not send to rtmp://.*/live/\\*\\*\\*: .*refused"));
  EXPECT_THAT(result.err, Not(HasSubstr("opensesame")));
  EXPECT_EQ(frame_count("a.mp4"), 3);
}

TEST_F(LiveOutput, WhatCannotBeSentIsRefusedBeforeAnyWork) {
  make_clip("in.y4m", 1);
  const std::string address = "rtmp://" + viewer.host() + "/live/opensesame";
  const auto expect_refusal = [&](const Command& arguments, const char* cause) {
    const ProcessResult result = framepipe(Command{"check"} + arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr(cause), Not(HasSubstr("opensesame"))));
  };
  expect_refusal({"blur", "-o", "udp://127.0.0.1"}, "needs a host and a port");
  expect_refusal({"blur", "-o", address, "--set=outputs.0.codec=prores"}, "RTMP cannot hold");
  expect_refusal({"pyramid", "-o", address}, "an address takes one level");
  expect_refusal(
      {"blur", "in.y4m", "--set=outputs=[{path: '" + address + "'}, {path: '" + address + "'}]"},
      "would both be written to");
}

}  // namespace
}  // namespace framepipe::test
