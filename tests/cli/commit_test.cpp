// An input's outputs take their names together, or not at all.

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "tests/cli/program.h"
#include "tests/support/files.h"

namespace framepipe::test {
namespace {

/// The parameter is the path of an output that is written without fault.
class TwoOutputs : public Program, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    make_clip(is_photo() ? "in.png" : "in.mp4", is_photo() ? 1 : 6);
    write_file(folder / "in.SRT",
               "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 47] [longitude: 8]\n");
  }

  static bool is_photo() { return GetParam().starts_with("photo"); }

  /// x264 looks further ahead than the clip is long, so it writes all of `second.mp4` in its flush.
  std::string command(const std::string& chain) const {
    write_file(folder / "job.yaml",
               "chain: " + chain + "\noutputs:\n- path: '" + GetParam() +
                   "'\n"
                   "- {path: second.mp4, crf: 1, chain: [{resize: {width: 1440}}]}\n");
    return std::string("framepipe run job.yaml --backend=cpu --output-dir=out --overwrite ") +
           (is_photo() ? "in.png" : "in.mp4");
  }

  /// The limit on a file's size, 60 KiB, leaves room for the first output alone.
  void run_with_a_failing_last_flush() const {
    const ProcessResult result = shell("ulimit -f 60; " + command("[equalize]"));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("second.mp4: File too large"));
  }

  /// Each file's name, and a hash of its bytes.
  std::map<std::string, std::size_t> outputs() const {
    std::map<std::string, std::size_t> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "out")) {
      found[entry.path().filename()] = std::hash<std::string>()(read_file(entry.path()));
    }
    return found;
  }
};

TEST_P(TwoOutputs, AFailureInTheSecondsLastFlushLeavesNeither) {
  run_with_a_failing_last_flush();
  EXPECT_THAT(outputs(), IsEmpty());
}

TEST_P(TwoOutputs, AFailureInTheSecondsLastFlushLeavesEarlierFilesAsTheyWere) {
  ASSERT_EQ(shell(command("[]") + " --frames=3").status, 0);
  const auto earlier = outputs();
  run_with_a_failing_last_flush();
  EXPECT_EQ(outputs(), earlier);
}

INSTANTIATE_TEST_SUITE_P(Each, TwoOutputs,
                         testing::Values("a.mp4", "a.mov", "a.mkv", "a.ts", "a.y4m", "a.npy",
                                         "a_{frame}.jpg", "photo.png"));

}  // namespace
}  // namespace framepipe::test
