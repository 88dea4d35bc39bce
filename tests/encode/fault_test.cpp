#include <sys/stat.h>

#include <fstream>
#include <future>
#include <thread>

#include "encode/output_file.h"
#include "framepipe/error.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Faults : public SinkTest, public ::testing::WithParamInterface<std::string> {
 protected:
  std::unique_ptr<Sink> half_written() {
    std::unique_ptr<Sink> sink = make(name);
    sink->open();
    feed(*sink, 9);
    return sink;
  }

  std::size_t frames_in(const fs::path& path) {
    const std::size_t luma_bytes =
        GetParam() == "npy" ? read_file(path).size() - 128 : decode_raw(path, "gray").size();
    return luma_bytes / (recording.format.width * recording.format.height);
  }

  const std::string name = "a." + GetParam();
  const std::string partial_name = "a.partial." + GetParam();
};

TEST_P(Faults, NothingHasTheFinalNameUntilTheEnd) {
  EXPECT_THAT(companion_paths(name, recording.sidecars), ElementsAre(partial_name));
  const auto sink = half_written();
  EXPECT_THAT(files(), ElementsAre(partial_name));  // all that a `kill -9` would leave
  finish(*sink);
  EXPECT_THAT(files(), ElementsAre(name));
}

TEST_P(Faults, AnInterruptLeavesAPlayablePartialFile) {
  finish(*half_written(), Ending::kInterrupted);
  EXPECT_THAT(files(), ElementsAre(partial_name));
  EXPECT_EQ(frames_in(folder / partial_name), 9);
  write(name);
  EXPECT_THAT(files(), ElementsAre(name));
}

TEST_P(Faults, AFailureLeavesTheEarlierFileAlone) {
  write_file(folder / name, "earlier");
  half_written();
  {
    const FileSizeLimit limit(500);
    EXPECT_THAT([&] { write(name); }, ThrowsMessage<Error>(HasSubstr(name + ": File too large")));
  }
  EXPECT_THAT(files(), ElementsAre(name));
  EXPECT_EQ(read_file(folder / name), "earlier");
}

TEST_P(Faults, NoFramesMakeNoFile) {
  EXPECT_THAT([&] { write(name, {}, 0); }, ThrowsMessage<Error>(HasSubstr("no frames")));
  EXPECT_THAT(files(), ::testing::IsEmpty());
}

TEST_P(Faults, APipeIsWrittenToAndNotReplaced) {
  ASSERT_EQ(mkfifo((folder / name).c_str(), 0600), 0);
  auto received = std::async(std::launch::async, [&] { return read_file(folder / name); });
  write(name, {}, 9);
  EXPECT_TRUE(fs::is_fifo(folder / name));
  write_file(folder / ("copy" + name), received.get());
  EXPECT_EQ(frames_in(folder / ("copy" + name)), 9);
}

TEST_P(Faults, AClosedPipeIsAnErrorAndNotASignal) {
  ASSERT_EQ(mkfifo((folder / name).c_str(), 0600), 0);
  auto reader = std::async(std::launch::async, [&] { std::ifstream{folder / name}; });
  const auto sink = make(name);
  const auto run = [&] {
    sink->open();
    reader.get();
    feed(*sink, 9);
    finish(*sink);
  };
  EXPECT_THAT(run, ThrowsMessage<Error>(HasSubstr("closed the pipe")));
}

INSTANTIATE_TEST_SUITE_P(Each, Faults, ::testing::Values("mp4", "mkv", "ts", "y4m", "npy"));

using Outputs = SinkTest;

TEST_F(Outputs, NamesAreOnlyNames) {
  for (const std::string stem : {"a%03d", "rtmp:x", "it's \"{stem}\" 空"}) {
    for (const char* extension : {".mp4", ".png"}) {
      EXPECT_TRUE(fs::exists(write("new folder/" + stem + extension, {}, 1)));
    }
  }
  EXPECT_EQ(files().size(), 7);
}

TEST_F(Outputs, AFolderThatCannotBeMadeIsNamed) {
  write_file(folder / "taken", "");
  EXPECT_THAT([&] { write("taken/a.mp4"); },
              ThrowsMessage<Error>(HasSubstr("taken: Not a directory")));
}

TEST_F(Outputs, TwoRunsCannotShareOne) {
  const auto first = make("a.y4m");
  first->open();
  EXPECT_THAT([&] { write("a.y4m"); }, ThrowsMessage<Error>(HasSubstr("another run")));
  feed(*first, 1);
  finish(*first);
  EXPECT_THAT(files(), ElementsAre("a.y4m"));
}

TEST_F(Outputs, RunsThatRaceForOneNeverLeaveItIncomplete) {
  const auto race = [&] {
    for (int round = 0; round < 2000; ++round) {
      try {
        OutputFile file(folder / "a.csv", rules);
        file.write("whole");
        file.drain();
        file.commit();
        ASSERT_EQ(read_file(folder / "a.csv"), "whole");
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr("another run"));
      }
    }
  };
  const std::jthread others[] = {std::jthread(race), std::jthread(race)};
  race();
}

TEST_F(Outputs, ALinkLeftAsThePartialFileIsNotWrittenThrough) {
  write_file(folder / "precious", "kept");
  fs::create_symlink(folder / "precious", folder / "a.partial.y4m");
  write("a.y4m");
  EXPECT_EQ(read_file(folder / "precious"), "kept");
}

TEST_F(Outputs, AnEncoderThatFailsMidwayIsNamed) {
  // No frame can fit this buffer, which MPEG-2 finds out only when it has to pad one.
  const EncodeSettings settings{.codec = "mpeg2video",
                                .bitrate = 4'000'000'000,
                                .options = {{"minrate", "2000000000"},
                                            {"maxrate", "2000000000"},
                                            {"b", "2000000000"},
                                            {"bufsize", "100000000"}}};
  const auto sink = make("a.ts", settings);
  sink->open();
  EXPECT_THAT([&] { feed(*sink, 9); }, ThrowsMessage<Error>(HasSubstr("with mpeg2video")));
}

}  // namespace
}  // namespace framepipe::test
