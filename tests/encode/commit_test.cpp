// What is on disk between `drain` and `commit`, and after either has failed.

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include "framepipe/error.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Commit : public SinkTest {
 protected:
  static constexpr std::string_view kCue = "1\n00:00:00,000 --> 00:00:00,050\nhere\n";

  void give_the_input_a_sidecar() {
    recording.sidecars = {inputs / "in.SRT"};
    write_file(inputs / "in.SRT", kCue);
  }

  std::unique_ptr<Sink> written(const std::string& name, int frames = 3) {
    std::unique_ptr<Sink> sink = make(name);
    sink->open();
    feed(*sink, frames);
    return sink;
  }

  std::unique_ptr<Sink> drained(const std::string& name, Ending ending = Ending::kComplete) {
    std::unique_ptr<Sink> sink = written(name);
    sink->drain(ending);
    return sink;
  }

  TempFolder inputs;
};

TEST_F(Commit, AVideoWhoseTrailerDoesNotFitLeavesEarlierOutputsAndSidecars) {
  give_the_input_a_sidecar();
  const std::array names{"a.SRT", "a.mkv", "b.SRT", "b.mp4"};
  for (const char* name : names) write_file(folder / name, "earlier");
  {
    const auto first = drained("a.mkv");
    const auto second = written("b.mp4");
    const FileSizeLimit limit(500);
    EXPECT_THAT([&] { second->drain(Ending::kComplete); },
                ThrowsMessage<Error>(HasSubstr("b.mp4: File too large")));
  }
  EXPECT_THAT(files(), ::testing::ElementsAreArray(names));
  for (const char* name : names) EXPECT_EQ(read_file(folder / name), "earlier") << name;
}

TEST_F(Commit, TwoVideosOfOneNameShareTheirSidecar) {
  give_the_input_a_sidecar();
  for (const Ending ending : {Ending::kInterrupted, Ending::kComplete}) {
    const auto first = drained("a.mp4", ending);
    const auto second = drained("a.mov", ending);
    commit_all(std::array{first.get(), second.get()});
    if (ending == Ending::kInterrupted) {
      EXPECT_THAT(files(), ElementsAre("a.partial.SRT", "a.partial.mov", "a.partial.mp4"));
    }
  }
  EXPECT_THAT(files(), ElementsAre("a.SRT", "a.mov", "a.mp4"));
  EXPECT_EQ(read_file(folder / "a.SRT"), kCue);
}

TEST_F(Commit, NewImagesAppearAtOnceAndReplacementsWait) {
  write_file(folder / "1.png", "earlier");
  write_file(folder / "frames.csv", "earlier");
  const auto set = drained("{}.png");
  EXPECT_THAT(files(), ElementsAre("0.png", "1.partial.png", "1.png", "2.png", "frames.csv",
                                   "frames.partial.csv"));
  EXPECT_EQ(read_file(folder / "1.png"), "earlier");
  set->commit();
  EXPECT_THAT(files(), ElementsAre("0.png", "1.png", "2.png", "frames.csv"));
  EXPECT_EQ(probe(folder / "1.png", "stream=width"), "64");
}

TEST_F(Commit, AnInterruptedSetKeepsItsImagesUnderTheirNames) {
  write_file(folder / "1.png", "earlier");
  drained("{}.png", Ending::kInterrupted)->commit();
  EXPECT_THAT(files(), ElementsAre("0.png", "1.png", "2.png", "frames.partial.csv"));
  EXPECT_EQ(probe(folder / "1.png", "stream=width"), "64");
}

TEST_F(Commit, AFailedRenameKeepsThatOutputAndNamesTheOthers) {
  {
    const std::array sinks{drained("a.y4m"), drained("b.mp4"), drained("c.npy")};
    fs::create_directory(folder / "b.mp4");
    const auto commit = [&] {
      commit_all(std::array{sinks[0].get(), sinks[1].get(), sinks[2].get()});
    };
    const std::string names = (folder / "a.y4m").string() + ", " + (folder / "c.npy").string();
    EXPECT_THAT(commit, ThrowsMessage<Error>(AllOf(HasSubstr("b.mp4: Is a directory"),
                                                   HasSubstr("b.partial.mp4"),
                                                   EndsWith("took their names: " + names))));
  }
  EXPECT_THAT(files(), ElementsAre("a.y4m", "b.mp4", "b.partial.mp4", "c.npy"));
  EXPECT_EQ(probe(folder / "b.partial.mp4", "stream=nb_frames"), "3");
}

TEST_F(Commit, ASetThatIsHalfRenamedDoesNotPassForComplete) {
  write("{}.png", {}, 3);
  {
    const auto set = drained("{}.png");
    fs::remove(folder / "1.png");
    fs::create_directory(folder / "1.png");
    EXPECT_THAT([&] { commit_all(std::array{set.get()}); },
                ThrowsMessage<Error>(EndsWith("frames.partial.csv; no output took its name")));
  }
  EXPECT_THAT(files(), ElementsAre("0.png", "1.partial.png", "1.png", "2.partial.png", "2.png",
                                   "frames.partial.csv"));
}

}  // namespace
}  // namespace framepipe::test
