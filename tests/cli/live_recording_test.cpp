// A feed cannot be read again, so its recording must outlast whatever ends the run.

#include <sys/xattr.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/cli/live.h"

namespace framepipe::test {
namespace {

const std::vector<std::string> kLiveVideos{".mkv", ".mov", ".mp4", ".ts", ".y4m"};

class LiveRecording : public LiveProgram {
 protected:
  static constexpr int kFramesRead = 120 - kFramesInDemuxer;

  /// Records four seconds to every kind of output, and leaves the run waiting for more.
  void record() {
    const auto feed =
        make_feed("feed.ts", 120, {"-f", "lavfi", "-i", "sine=duration=4", "-c:a", "aac"});
    write_file(folder / "all.yaml",
               "outputs: [{path: out/a.mkv}, {path: out/a.mov}, {path: out/a.mp4}, "
               "{path: out/a.npy}, {path: out/a.ts}, {path: out/a.y4m}]");
    start_on_tcp({"all.yaml"});
    send(feed);
    wait_for_frames(kFramesRead);
  }

  std::map<std::string, std::string> contents_of(const std::string& below) const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : files(below)) contents[name] = read_file(folder / below / name);
    return contents;
  }

  /// Kills a run of feed.ts once it has written some images.
  void kill_run(const Command& arguments) {
    const auto feed = make_feed("feed.ts", 60);
    start_on_tcp(arguments);
    send(feed);
    wait_for_frames(30);
    finish(SIGKILL);
  }

  /// Takes feed.ts as a live feed. `rest` is the end of a shell's command.
  ProcessResult run_on_piped_feed(const std::string& rest) const {
    return shell(
        "set -o pipefail; framepipe run blur - --latency=low --max-backlog=600 < <(cat feed.ts) " +
        rest);
  }

  std::map<std::string, std::string> partial_files() const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : files("out"))
      if (name.starts_with("a.partial")) contents[name] = read_file(folder / "out" / name);
    return contents;
  }
};

TEST_F(LiveRecording, ASignalCompletesItAndASecondRunIsRefused) {
  record();
  const ProcessResult result = finish(SIGTERM);
  EXPECT_EQ(result.status, 128 + SIGTERM) << result.err;
  EXPECT_EQ(summary()["status"], "interrupted");
  EXPECT_THAT(files("out"), ElementsAre("a.mkv", "a.mov", "a.mp4", "a.npy", "a.ts", "a.y4m"));
  for (const std::string& type : kLiveVideos)
    EXPECT_EQ(frame_count("out/a" + type), kFramesRead) << type;

  const ProcessResult second = framepipe({"run", "all.yaml", "tcp://" + server.host()});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("already exists"));
}

TEST_F(LiveRecording, AKillLeavesItPlayableAndNoLaterRunReplacesIt) {
  record();
  // The muxers have threads of their own, which may be a few frames behind.
  for (const std::string& type : kLiveVideos)
    wait_until(type, [&] { return frame_count("out/a.partial" + type) >= kFramesRead - 30; });
  EXPECT_EQ(finish(SIGKILL).status, -SIGKILL);
  for (const char* name : {"out/a.partial.mkv", "out/a.partial.mp4"}) {
    EXPECT_GE(frame_count(name), kFramesRead - 30);
    EXPECT_GT(probe(name, "frame=nb_samples", "a:0").size(), 100) << name;
  }
  EXPECT_THAT(read_file(folder / "out/a.partial.npy").substr(0, 128), HasSubstr("(118, 64, 96)"));
  const auto recorded = partial_files();
  ASSERT_EQ(recorded.size(), 6);

  start_on_tcp({"all.yaml", "--frames=5"});
  sender->send(read_file(folder / "feed.ts"));
  sender->close();
  EXPECT_THAT(finish().err, HasSubstr("a.partial.mp4 stays, since it is a live feed's recording"));
  EXPECT_EQ(frame_count("out/a.mp4"), 5);
  succeed({"run", "all.yaml", "feed.ts", "--frames=1", "--overwrite"});
  // A card's file system has no attributes.
  for (const auto& [name, bytes] : recorded)
    removexattr((folder / "out" / name).c_str(), "user.framepipe.live");
  succeed({"run", "all.yaml", "feed.ts", "--frames=1", "--overwrite"});
  EXPECT_TRUE(partial_files() == recorded);
}

TEST_F(LiveRecording, NoLaterRunTakesTheNamesOfAKilledRunsImages) {
  kill_run({"blur", "--threads=8", "-o", "s/{frame}.jpg"});
  const auto recorded = contents_of("s");
  ASSERT_GT(recorded.size(), 30) << "each frame that is done has its image";
  make_clip("photo.png", 1);
  // Nothing is sent to this address, so the refusal must not wait for a feed.
  const std::string silent =
      "udp://127.0.0.1:" + std::to_string(free_udp_port()) + "?localaddr=127.0.0.1";
  for (const Command& rest : std::vector<Command>{{silent, "--idle-timeout=1"},
                                                  {silent, "--idle-timeout=1", "--overwrite"},
                                                  {"feed.ts", "--frames=5", "--overwrite"},
                                                  {"feed.ts", "--skip-existing"},
                                                  {"photo.png", "--overwrite"}}) {
    const ProcessResult result = framepipe(Command{"run", "blur", "-o", "s/{frame}.jpg"} + rest);
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_THAT(result.err, HasSubstr("s/frames.partial.csv lists a live feed's unfinished"));
  }
  // A card's file system has no attributes.
  for (const char* attribute : {"user.framepipe", "user.framepipe.live"})
    removexattr((folder / "s/frames.partial.csv").c_str(), attribute);
  EXPECT_EQ(run_on_piped_feed("--overwrite -o 's/{frame}.jpg'").status, 2);
  EXPECT_TRUE(contents_of("s") == recorded);

  succeed({"run", "blur", "feed.ts", "--frames=1", "-o", "s/next_{frame}.jpg"});
}

TEST_F(LiveRecording, AKilledRunsImagesStayThoughTheyWereToReplaceOthers) {
  make_clip("in.y4m", 2);
  const Command earlier{"run", "blur", "in.y4m", "--overwrite", "-o", "s/{frame}.jpg"};
  succeed(earlier);
  kill_run({"blur", "--overwrite", "-o", "s/{frame}.jpg"});
  // Only those that wait under their partial names are left to be found.
  for (const char* name : {"s/000000.jpg", "s/000001.jpg"}) std::filesystem::remove(folder / name);
  const auto recorded = contents_of("s");
  ASSERT_TRUE(recorded.contains("000020.partial.jpg"));
  EXPECT_EQ(framepipe(earlier).status, 2);
  EXPECT_TRUE(contents_of("s") == recorded);
}

TEST_F(LiveRecording, ANameThatALaterImageNeedsIsRefusedAtTheStart) {
  make_feed("feed.ts", 60);
  std::filesystem::create_directory(folder / "s");
  write_file(folder / "s/000050.jpg", "someone's");
  const ProcessResult result = run_on_piped_feed("-o 's/{frame}.jpg'");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("s/000050.jpg already exists; use --overwrite"));
  EXPECT_THAT(files("s"), ElementsAre("000050.jpg"));
}

TEST_F(LiveRecording, ItGoesOnWhenAPipesReaderLeaves) {
  // Each output is far more than a pipe holds.
  make_feed("feed.ts", 90,
            {"-f", "lavfi", "-i", "sine=duration=3", "-c:a", "aac", "-vf", "noise=alls=100:allf=t",
             "-crf", "10"});
  for (const char* name : {"pipe.ts", "pipe.npy"})
    std::filesystem::create_symlink("/dev/stdout", folder / name);
  for (const std::string pipe : {"'-'", "pipe.ts, crf: 0", "pipe.npy"}) {
    for (const char* reader : {"head -c 20000", "true"}) {
      SCOPED_TRACE(pipe + " to " + reader);
      std::filesystem::remove(folder / "a.mp4");
      const ProcessResult result =
          run_on_piped_feed("--stats=stats.jsonl --set \"outputs=[{path: " + pipe +
                            "}, {path: a.mp4, preset: ultrafast}]\" | " + reader);
      ASSERT_EQ(result.status, 0) << result.err;
      EXPECT_THAT(result.err, HasSubstr("closed the pipe; the run goes on without this output"));
      EXPECT_EQ(frame_count("a.mp4"), 90);
      // An array goes to a pipe only at the end.
      EXPECT_EQ(summary()["outputs"][0]["frames"] < 90, pipe != "pipe.npy");
    }
  }
}

TEST_F(LiveRecording, APipesReaderStillEndsARunOnAFileOrWithNoOtherOutput) {
  make_feed("feed.ts", 90);
  for (const ProcessResult& result :
       {run_on_piped_feed("-o - | head -c 20000"),
        run_on_piped_feed("--set \"outputs=[{path: '-'}, {path: /dev/fd/3}]\" 3> >(true) | true"),
        shell("set -o pipefail; framepipe run blur feed.ts "
              "--set \"outputs=[{path: '-'}, {path: a.mp4}]\" | head -c 20000")}) {
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.err, HasSubstr("its reader closed the pipe"));
  }
  EXPECT_THAT(files(), ElementsAre("feed.ts"));
}

TEST_F(LiveRecording, ASilentTrackDoesNotKeepItFromTheDisk) {
  auto feed = make_feed("feed.ts", 150, {"-f", "lavfi", "-i", "sine=duration=0.1", "-c:a", "aac"});
  // The sound is over before the part that is recorded begins.
  start_on_tcp({"blur", "--start=1", "-o", "a.mp4"});
  send(feed);
  wait_for_frames(kFramesRead);
  wait_until("the frames",
             [&] { return read_file(folder / "a.partial.mp4").find("moof") != std::string::npos; });
  finish(SIGKILL);
  EXPECT_GT(frame_count("a.partial.mp4"), 30);
}

TEST_F(LiveRecording, SpoiltSoundDoesNotEndIt) {
  make_feed("feed.ts", 180, {"-f", "lavfi", "-i", "sine=duration=6", "-c:a", "aac"});
  std::string stream = read_file(folder / "feed.ts");
  // After the first third, some packets of the sound have a byte changed in every few.
  for (std::size_t at = stream.size() / 3 / 188 * 188; at < stream.size(); at += 188) {
    if (stream[at + 2] != 1 || at / 188 % 3 != 0) continue;
    for (std::size_t byte = 20; byte < 188; byte += 5) stream[at + byte] ^= 0x55;
  }
  write_file(folder / "spoilt.ts", stream);
  const ProcessResult result = shell(
      "cat spoilt.ts | framepipe run blur - --latency=low --max-backlog=600 "
      "--set 'outputs=[{path: a.mp4}, {path: a.mkv}, {path: a.ts}]'");
  EXPECT_THAT(result.status, testing::AnyOf(0, 3)) << result.err;
  for (const char* name : {"a.mp4", "a.mkv", "a.ts"}) EXPECT_EQ(frame_count(name), 180) << name;
}

TEST_F(LiveRecording, AnotherOutputsFailureDoesNotCostIt) {
  const auto feed = make_feed("feed.ts", 60);
  write_file(folder / "two.yaml", "outputs: [{path: a.ts}, {path: 'stills/{frame}.png'}]");
  start_on_tcp({"two.yaml", "--threads=1"});
  send(feed, 0, 45);
  wait_until("the frames", [&] {
    return frames_done() > 0 && frames_of_stream(read_file(folder / "a.partial.ts")).size() > 40;
  });
  write_file(folder / "stills/000050.png", "someone's");
  send(feed, 45, 60);
  const ProcessResult result = finish();
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("stays as a.partial.ts"));
  EXPECT_GT(frame_count("a.partial.ts"), 40);
  EXPECT_THAT(files("stills"), testing::Contains("000040.png"));
}

}  // namespace
}  // namespace framepipe::test
