#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "core/file.h"
#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using namespace std::chrono_literals;

class Failure : public Program {
 protected:
  void SetUp() override { make_clip("in.y4m", 20); }

  /// Expects the status, the message, and that no file comes or goes.
  void expect_refusal(const Command& arguments, int status, const std::string& message) {
    const std::vector<std::string> before = files();
    const ProcessResult result = framepipe(arguments);
    EXPECT_EQ(result.status, status) << testing::PrintToString(arguments);
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(files(), before);
  }

  void wait_for_line_in(const std::string& name) const {
    while (!std::filesystem::exists(folder / name) || read_file(folder / name).empty()) {
      std::this_thread::sleep_for(5ms);
    }
  }

  /// Sends `signal` to a run that has read its input's frames and waits for more.
  ProcessResult signal_a_waiting_run(int signal) const {
    std::filesystem::remove(folder / "stats");
    mkfifo((folder / "pipe").c_str(), 0600);
    Process process({program_path(), "run", "blur", "pipe", "-o", "out.mp4", "--overwrite",
                     "--batch=2", "--stats", "stats"},
                    {folder.path()});
    std::ofstream pipe(folder / "pipe", std::ios::binary);
    pipe << read_file(folder / "in.y4m") << std::flush;
    wait_for_line_in("stats");
    kill(process.id(), signal);
    return process.wait();
  }
};

TEST_F(Failure, WrongUsageIsStatus2) {
  write_file(folder / "crop.yaml", "chain:\n- crop: {x: 0, y: 0, width: 200, height: 2}");
  expect_refusal({}, 2, "a command is needed");
  expect_refusal({"rnu"}, 2, "the nearest is 'run'");
  expect_refusal({"run", "blur"}, 2, "INPUT");
  expect_refusal({"run", "blur", "in.y4m", "--bacth", "2"}, 2, "--bacth");
  expect_refusal({"run", "blru", "in.y4m"}, 2, "the nearest is 'blur'");
  expect_refusal({"run", "missing.yaml", "in.y4m"}, 2, "No such file");
  expect_refusal({"run", "blur", "in.y4m", "--batch", "0"}, 2, "--batch: batch must be");
  expect_refusal({"run", "blur", "in.y4m", "--start", "1,5"}, 2, "decimal comma");
  expect_refusal({"run", "blur", "in.y4m", "--overwrite", "--skip-existing"}, 2, "excludes");
  expect_refusal({"run", "deliver", "in.y4m", "-o", "a.mp4"}, 2, "only output");
  expect_refusal({"run", "pyramid", "in.y4m", "-o", "-"}, 2, "one level");
  expect_refusal({"run", "crop.yaml", "in.y4m"}, 2, "crop.yaml:2: crop");
}

TEST_F(Failure, WhatCannotBeDoneIsStatus1) {
  write_file(folder / "text.mp4", "not a video");
  expect_refusal({"run", "blur", "missing.mp4"}, 1, "missing.mp4");
  expect_refusal({"run", "blur", "text.mp4"}, 1, "text.mp4");
  expect_refusal({"run", "blur", "in.y4m", "--start", "60"}, 1, "in.y4m");
  expect_refusal({"run", "blur", "in.y4m", "--output-dir", "text.mp4/out"}, 1, "text.mp4/out");
  expect_refusal({"run", "blur", "in.y4m", "--max-memory", "8k"}, 1, "--max-memory");
  expect_refusal({"run", "blur", "in.y4m", "--backend", "cuda", "--device", "1000"}, 1, "error: ");
}

TEST_F(Failure, NothingIsReplacedUnasked) {
  const std::string input = read_file(folder / "in.y4m");
  write_file(folder / "in.SRT", "telemetry");
  write_file(folder / "old.mp4", "earlier");
  expect_refusal({"run", "blur", "in.y4m", "-o", "old.mp4"}, 2, "already exists");
  expect_refusal({"run", "blur", "in.y4m", "-o", "./in.y4m", "--overwrite"}, 2, "is the input");
  expect_refusal({"run", "blur", "in.y4m", "--stats", "in.y4m"}, 2, "is the input");
  expect_refusal({"run", "blur", "in.y4m", "--report", "in.SRT"}, 2, "is the input");
  write_file(folder / "other.SRT", "another flight's telemetry");
  expect_refusal({"run", "blur", "in.y4m", "-o", "other.mp4"}, 2, "would replace other.SRT");
  std::filesystem::copy_file(folder / "in.y4m", folder / "a.partial.y4m");
  expect_refusal({"run", "blur", "a.partial.y4m", "-o", "a.y4m"}, 2, "is the input");
  EXPECT_TRUE(read_file(folder / "in.y4m") == input);
  EXPECT_EQ(read_file(folder / "old.mp4"), "earlier");
}

TEST_F(Failure, AnAddressNeverBecomesAFolder) {
  const std::string address = "tcp://127.0.0.1:9/live.ts";
  write_file(folder / "live.yaml", "outputs: [{path: 'ftp://127.0.0.1:9/live.ts'}]");
  for (const char* flag : {"--output-dir", "--stats", "--report"})
    expect_refusal({"run", "blur", "in.y4m", flag, address}, 2, "is an address");
  for (const char* other :
       {"async:tcp://127.0.0.1:9/x.ts", "tls:/127.0.0.1:9/x.ts", "tcp:127.0.0.1:9/x.ts"})
    expect_refusal({"run", "blur", "in.y4m", "-o", other}, 2, "is an address");
  expect_refusal({"run", "live.yaml", "in.y4m"}, 2, "is an address");
  expect_refusal({"preview", "blur", "in.y4m", "-o", address + ".png"}, 2, "is an address");
  EXPECT_FALSE(std::filesystem::exists(folder / "tcp:"));
}

TEST_F(Failure, ALinkThatCannotBeFollowedIsNamedAndTheRestAreDone) {
  make_clip("card/v.y4m", 2);
  std::filesystem::create_symlink("loop", folder / "card/loop");
  std::filesystem::create_symlink("gone.mp4", folder / "card/a.mp4");
  const ProcessResult result = succeed({"run", "blur", "card", "--output-dir=out"});
  EXPECT_THAT(result.err, HasSubstr("cannot follow the link card/loop"));
  EXPECT_THAT(result.err, HasSubstr("cannot follow the link card/a.mp4"));
  EXPECT_THAT(files("out"), ElementsAre("v_blur.mp4"));
  EXPECT_EQ(framepipe({"run", "blur", "card/loop", "card/v.y4m"}).status, 1);
  EXPECT_EQ(frame_count("v_blur.mp4"), 2);
}

TEST_F(Failure, ACutInputIsWrittenWithStatus3) {
  std::filesystem::resize_file(folder / "in.y4m",
                               std::filesystem::file_size(folder / "in.y4m") - 99);
  const ProcessResult result = framepipe({"run", "blur", "in.y4m"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("warning: in.y4m"));
  EXPECT_EQ(frame_count("in_blur.mp4"), 19);
}

TEST_F(Failure, ACutMp4IsStatus3WithTheFramesThatFfmpegFinds) {
  make_clip("plain.mp4", 20, {"-movflags", "+faststart"});
  make_clip("fragments.mp4", 20, {"-movflags", "empty_moov", "-frag_duration", "200000"});
  const auto expect_damage = [&](const std::string& cut) {
    SCOPED_TRACE(cut.size());
    write_file(folder / "cut.mp4", cut);
    EXPECT_EQ(framepipe({"run", "blur", "cut.mp4", "--backend=cpu", "--overwrite"}).status, 3);
    EXPECT_EQ(frame_count("cut_blur.mp4"), frame_count("cut.mp4"));
  };
  const std::string plain = read_file(folder / "plain.mp4");
  for (const int percent : {70, 85, 99})
    expect_damage(plain.substr(0, plain.size() * percent / 100));
  const std::string fragments = read_file(folder / "fragments.mp4");
  for (const char* box : {"moof", "mdat"})
    expect_damage(fragments.substr(0, fragments.rfind(box) + 4));
  succeed({"run", "blur", "fragments.mp4"});
}

TEST_F(Failure, AWriteThatFailsMidwayKeepsTheEarlierOutput) {
  write_file(folder / "out.y4m", "earlier");
  const ProcessResult result =
      shell("ulimit -f 64; framepipe run blur in.y4m -o out.y4m --overwrite");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("too large"));
  EXPECT_THAT(files(), ElementsAre("in.y4m", "out.y4m"));
  EXPECT_EQ(read_file(folder / "out.y4m"), "earlier");
}

TEST_F(Failure, AClosedPipeIsAnErrorAndNoCrash) {
  const ProcessResult result = shell("framepipe run blur in.y4m -o - | head -c 1");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("error: "));
}

TEST_F(Failure, StatsThatCannotBeWrittenDoNotCostTheVideo) {
  EXPECT_EQ(framepipe({"run", "blur", "in.y4m", "--stats", "/dev/full"}).status, 1);
  EXPECT_EQ(frame_count("in_blur.mp4"), 20);
}

TEST_F(Failure, AnInterruptLeavesAPlayablePartialFile) {
  for (const int signal : {SIGINT, SIGTERM}) {
    EXPECT_EQ(signal_a_waiting_run(signal).status, 128 + signal);
    EXPECT_THAT(files(), ElementsAre("in.y4m", "out.partial.mp4", "pipe", "stats"));
    EXPECT_THAT(read_file(folder / "stats"), HasSubstr(R"("path":"out.partial.mp4")"));
    const std::string frames = std::to_string(frame_count("out.partial.mp4"));
    EXPECT_THAT(read_file(folder / "stats"),
                HasSubstr(R"("status":"interrupted","error":null,"frames":)" + frames + ","));
  }
}

TEST_F(Failure, AKilledRunHarmsNothingAndCanBeRunAgain) {
  write_file(folder / "out.mp4", "earlier");
  EXPECT_EQ(signal_a_waiting_run(SIGKILL).status, -SIGKILL);
  EXPECT_EQ(read_file(folder / "out.mp4"), "earlier");
  succeed({"run", "blur", "in.y4m", "-o", "out.mp4", "--overwrite"});
  EXPECT_THAT(files(), ElementsAre("in.y4m", "out.mp4", "pipe", "stats"));
}

TEST_F(Failure, OneSignalEndsARunWhosePipeIsNotRead) {
  for (const std::string arguments :
       {"-o out.y4m", "-o out.npy", "-o - >out.y4m", "--no-output --batch=1 --stats out.y4m"}) {
    const std::filesystem::path path =
        folder / (arguments.ends_with("npy") ? "out.npy" : "out.y4m");
    mkfifo(path.c_str(), 0600);
    const Descriptor pipe(open(path.c_str(), O_RDWR | O_CLOEXEC));
    fcntl(pipe.get(), F_SETPIPE_SZ, 4096);
    Process process({"bash", "-c", "exec \"$0\" run blur in.y4m " + arguments, program_path()},
                    {folder.path()});
    pollfd first_bytes{.fd = pipe.get(), .events = POLLIN};
    ASSERT_EQ(poll(&first_bytes, 1, 60'000), 1) << arguments;
    std::this_thread::sleep_for(100ms);  // for the pipe to fill
    kill(process.id(), SIGTERM);
    EXPECT_EQ(process.wait().status, 128 + SIGTERM) << arguments;
  }
}

TEST_F(Failure, OneSignalEndsARunWhosePipeIsNeverOpened) {
  mkfifo((folder / "out.y4m").c_str(), 0600);
  Process process({program_path(), "run", "blur", "in.y4m", "-o", "out.y4m", "--stats=stats"},
                  {folder.path()});
  while (!std::filesystem::exists(folder / "stats")) std::this_thread::sleep_for(5ms);
  std::this_thread::sleep_for(200ms);  // for the run to reach the pipe
  kill(process.id(), SIGTERM);
  EXPECT_EQ(process.wait().status, 128 + SIGTERM);
}

TEST_F(Failure, ASecondInterruptQuitsARunThatCannotFinish) {
  mkfifo((folder / "out.y4m").c_str(), 0600);
  Process process({program_path(), "run", "blur", "in.y4m", "-o", "out.y4m", "--batch=20"},
                  {folder.path()});
  std::ifstream stalled_reader(folder / "out.y4m");
  stalled_reader.ignore(96 * 64);
  kill(process.id(), SIGINT);
  kill(process.id(), SIGTERM);
  EXPECT_EQ(process.wait().status, 128 + SIGTERM);
}

}  // namespace
}  // namespace framepipe::test
