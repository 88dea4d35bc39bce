#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

/// Types at an interactive bash, so that readline splits and quotes the words as it does for a
/// user.
class BashCompletion : public Program {
 protected:
  /// What each line has become, once it is typed after `framepipe `.
  std::vector<std::string> type(const std::vector<std::string>& lines) const {
    std::string keys = R"(source <(framepipe completion bash)
bind -x '"\C-t": echo "${READLINE_LINE#framepipe }"; READLINE_LINE='
)";
    for (const std::string& line : lines) keys += "framepipe " + line + "\x14";
    write_file(folder / ".keys", keys);
    // In a session of its own, it cannot take the terminal that the tests run in.
    return lines_of(shell("HOME=$PWD INPUTRC=/dev/null setsid -w bash --norc -i < .keys").out);
  }

  /// Each pair is what is typed before a Tab, and the line after it.
  void expect_completions(const std::vector<std::pair<std::string, std::string>>& cases) const {
    std::vector<std::string> typed;
    std::vector<std::string> expected;
    for (const auto& [before, after] : cases) {
      typed.push_back(before + "\t");
      expected.push_back(after);
    }
    EXPECT_EQ(type(typed), expected);
  }
};

TEST_F(BashCompletion, KnowsCommandsOptionsAndNames) {
  expect_completions({{"ru", "run "},
                      {"_", "_"},
                      {"--vers", "--version "},
                      {"stages cl", "stages clahe "},
                      {"presets sti", "presets stills "},
                      {"completion z", "completion zsh "},
                      {"run --batch 4 -q enh", "run --batch 4 -q enhance "},
                      {"run blur --backend cu", "run blur --backend cuda "},
                      {"run blur --decoder=n", "run blur --decoder=nvdec "},
                      {"check blur --sta", "check blur --start "}});
}

TEST_F(BashCompletion, OffersEveryOptionOfTheHelp) {
  const std::vector<std::string> flags =
      lines_of(shell("framepipe run --help | grep -oE -- '--[a-z-]+'").out);
  ASSERT_GT(flags.size(), 20);
  const std::string offered = type({"run -\033*"}).at(0);  // Alt-* inserts every completion
  for (const std::string& flag : flags) EXPECT_THAT(offered, HasSubstr(" " + flag + " "));
}

TEST_F(BashCompletion, KnowsTheKeysOfTheConfigThatIsNamed) {
  write_file(folder / "twice.yaml", "chain: [box, box]");
  write_file(folder / "grade.cube", "");
  expect_completions(
      {{"run enhance --set clahe.c", "run enhance --set clahe.clip="},
       {"run blur --set clahe.c", "run blur --set clahe.c"},
       {"run blur --set gaussian.border=z", "run blur --set gaussian.border=zero "},
       {"run deliver --set=outputs.2.q", "run deliver --set=outputs.2.quality="},
       {"run deliver --set lut.file=g", "run deliver --set lut.file=grade.cube "},
       {"run ~/twice.yaml --set chain.1.r", "run ~/twice.yaml --set chain.1.radius="},
       {"run missing.yaml --set thr", "run missing.yaml --set threads="}});
}

TEST_F(BashCompletion, OffersTheFilesThatSuitThePlace) {
  std::filesystem::create_directory(folder / "stills");
  for (const char* name : {"my flight.yaml", "my $(clip).mp4", "still.mp4", "-odd.mp4"}) {
    write_file(folder / name, "");
  }
  expect_completions({{"run my", R"(run my\ flight.yaml )"},
                      {R"(run my\ f)", R"(run my\ flight.yaml )"},
                      {"run 'my f", "run 'my flight.yaml' "},
                      {"run sti", "run stills "},
                      {R"(run blur my\ \$)", R"(run blur my\ \$\(clip\).mp4 )"},
                      {"run blur -- -o", "run blur -- -odd.mp4 "},
                      {"run blur --output-dir sti", "run blur --output-dir stills/"},
                      {"run blur --batch my", "run blur --batch my"}});
}

TEST_F(Program, CompletionNamesTheShellsThatItKnows) {
  const ProcessResult result = framepipe({"completion", "csh"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("bash, fish, zsh"));
}

}  // namespace
}  // namespace framepipe::test
