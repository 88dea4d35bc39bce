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
      fs::remove(folder / "a.partial.SRT");  // which in a run is the work of `clear_leftovers`
    }
  }
  EXPECT_THAT(files(), ElementsAre("a.SRT", "a.mov", "a.mp4"));
  EXPECT_EQ(read_file(folder / "a.SRT"), kCue);
}

TEST_F(Commit, NewImagesAppearAtOnceAndReplacementsWait) {
  write_file(folder / "1.png", "earlier");
  const auto set = drained("{}.png");
  EXPECT_THAT(files(),
              ElementsAre("0.png", "1.partial.png", "1.png", "2.png", "frames.partial.csv"));
  EXPECT_EQ(read_file(folder / "1.png"), "earlier");
  set->commit();
  EXPECT_THAT(files(), ElementsAre("0.png", "1.png", "2.png", "frames.csv"));
  EXPECT_EQ(probe(folder / "1.png", "stream=width"), "64");
}

TEST_F(Commit, AnInterruptedSetKeepsItsImagesAndReplacesNone) {
  write_file(folder / "1.png", "earlier");
  drained("{}.png", Ending::kInterrupted)->commit();
  EXPECT_THAT(files(),
              ElementsAre("0.png", "1.partial.png", "1.png", "2.png", "frames.partial.csv"));
  EXPECT_EQ(read_file(folder / "1.png"), "earlier");
  EXPECT_THAT(read_file(folder / "frames.partial.csv"),
              AllOf(HasSubstr("\n0.png,0,"), HasSubstr("\n1.partial.png,1,")));
}

TEST_F(Commit, AnInterruptedSetIsNotMixedWithAFinishedOne) {
  write("{}.png", {}, 2);
  drained("{}.png", Ending::kInterrupted)->commit();
  EXPECT_THAT(files(), ElementsAre("0.partial.png", "0.png", "1.partial.png", "1.png",
                                   "2.partial.png", "frames.csv", "frames.partial.csv"));
  write("{}.png", {}, 1);
  EXPECT_THAT(files(), ElementsAre("0.png", "frames.csv"));
}

TEST_F(Commit, AFileThatComesDuringTheRunIsNotReplaced) {
  rules.overwrite = false;
  give_the_input_a_sidecar();
  struct Case {
    const char* output;
    const char* newcomer;
    const char* left;
  };
  for (const Case& each :
       {Case{"a.mp4", "a.mp4", "a.partial.mp4"}, Case{"b.mkv", "b.SRT", "b.partial.mkv"},
        Case{"c.y4m", "c.y4m", "c.partial.y4m"}, Case{"d.npy", "d.npy", "d.partial.npy"},
        Case{"{}.png", "frames.csv", "frames.partial.csv"}}) {
    const auto sink = drained(each.output);
    write_file(folder / each.newcomer, "the user's");
    EXPECT_THAT([&] { sink->commit(); },
                ThrowsMessage<Error>(AllOf(HasSubstr("already exists"), EndsWith(each.left))));
    EXPECT_EQ(read_file(folder / each.newcomer), "the user's");
    EXPECT_TRUE(fs::exists(folder / each.left));
  }
  EXPECT_FALSE(fs::exists(folder / "a.SRT"));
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
  EXPECT_THAT(files(), ElementsAre("0.png", "1.partial.png", "1.png", "2.partial.png",
                                   "frames.partial.csv"));
}

}  // namespace
}  // namespace framepipe::test
