#include <csignal>
#include <map>
#include <string>

#include "tests/cli/live.h"
#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

/// The `sh` blocks under one heading of docs/recipes.md, as one script.
std::map<std::string, std::string> read_recipes() {
  // A test program that was copied to another machine is run from the repository's root.
  const std::filesystem::path page = "docs/recipes.md";
  const std::string text =
      read_file(std::filesystem::exists(page) ? page : FRAMEPIPE_SOURCE_DIR / page);
  std::map<std::string, std::string> scripts;
  std::string heading;
  bool in_script = false;
  for (const std::string& line : lines_of(text)) {
    if (line.starts_with("```")) {
      in_script = line == "```sh";
    } else if (in_script) {
      scripts[heading] += line + "\n";
    } else if (line.starts_with("## ")) {
      heading = line.substr(3);
    }
  }
  return scripts;
}

struct Recipe {
  std::string name;
  std::string heading;
  std::vector<std::string> results;
};

const std::vector<Recipe> kRecipes{
    {"enhance",
     "Clear up hazy or noisy footage",
     {"DJI_0001_enhance.mp4", "DJI_0001_enhance.SRT", "stronger.mp4"}},
    {"merge", "Clean up noisy footage", {"DJI_0001_denoise.mp4", "dusk.mp4"}},
    {"steady", "Steady a shaky clip", {"DJI_0001_steady.mp4", "floating.mp4"}},
    {"short", "One stage, or a few", {"DJI_0001_denoise.mp4", "small.mp4"}},
    {"share", "Post a clip without its location", {"DJI_0001_share.mp4", "clear.mp4"}},
    {"stills",
     "Geotagged stills",
     {"DJI_0001_stills/DJI_0001_frames.csv", "dense/DJI_0001_stills/DJI_0001_frames.csv"}},
    {"map",
     "From a clip to a 3D model",
     {"DJI_0001_map/DJI_0001_frames.csv", "spaced/DJI_0001_map/DJI_0001_frames.csv"}},
    {"deliver",
     "Grade and deliver",
     {"DJI_0001_master.mp4", "DJI_0001_proxy.mp4", "DJI_0001_stills/DJI_0001_frames.csv"}},
    {"card", "A whole memory card", {"enhanced/DCIM/100MEDIA/DJI_0001_enhance.mp4"}},
    {"look", "See before you run, and after", {"DJI_0001_enhance_preview.png", "report.html"}},
    {"own", "A chain of your own", {"DJI_0001_edges.mp4", "DJI_0001_edges.npy"}},
    {"pipe", "Work in a pipe", {"equalized.mkv"}},
};

class Recipes : public Program, public testing::WithParamInterface<Recipe> {};

TEST_P(Recipes, RunAsThePageGivesThem) {
  make_clip("DJI_0001.MP4", 10, {"-r", "4"});
  write_file(
      folder / "DJI_0001.SRT",
      "1\n00:00:00,000 --> 00:00:03,000\n[latitude: 41.5] [longitude: 2.25] [abs_alt: 90.0]\n");
  write_file(folder / "grade.cube", "LUT_1D_SIZE 2\n0.1 0 0\n1 1 0.9\n");
  std::filesystem::create_directories(folder / "card/DCIM/100MEDIA");
  std::filesystem::copy(folder / "DJI_0001.MP4", folder / "card/DCIM/100MEDIA");

  const ProcessResult result = shell(read_recipes().at(GetParam().heading));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(files(), testing::IsSupersetOf(GetParam().results));
  for (const std::string& name : GetParam().results) {
    if (name.ends_with(".csv")) {
      EXPECT_THAT(read_file(folder / name), testing::ContainsRegex(",41.50*,2.250*,90"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Recipes, testing::ValuesIn(kRecipes),
                         [](const auto& test) { return test.param.name; });

using LiveRecipe = LiveProgram;

TEST_F(LiveRecipe, RunsAsThePageGivesItButOnLoopback) {
  const auto feed = make_feed("feed.ts", 30);
  const Socket viewer = Socket::udp();
  sender = Socket::udp();
  const int port = free_udp_port();
  std::string script = read_recipes().at("Watch and record a live feed");
  const auto replace = [&](const std::string& host, const std::string& local) {
    script.replace(script.find(host), host.size(), local);
  };
  replace("0.0.0.0:5600", "127.0.0.1:" + std::to_string(port) + "?localaddr=127.0.0.1");
  replace("192.168.1.20:5601", viewer.host());
  process.emplace(Command{"bash", "-fc", "PATH=${0%/*}:$PATH\nexec " + script, program_path()},
                  ProcessOptions{folder.path()});
  wait_for_port(port);
  sender->connect(port);

  // A slow machine may drop frames here, so the feed goes on until enough have come.
  std::string stream;
  std::size_t sent = 0;
  wait_until("the viewer's frames", [&] {
    send(feed, sent, sent + 1);
    ++sent;
    return frames_of_stream(stream += viewer.receive()).size() > 20;
  });
  EXPECT_EQ(finish(SIGINT).status, 128 + SIGINT);
  write_file(folder / "viewed.ts", stream);
  EXPECT_GE(frame_count("viewed.ts"), 20);
  EXPECT_GE(frame_count("flight.mp4"), 20);
}

TEST(RecipesPage, HasNoRecipeThatIsNotRun) {
  EXPECT_EQ(read_recipes().size(), kRecipes.size() + 1);
}

}  // namespace
}  // namespace framepipe::test
