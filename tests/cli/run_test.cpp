#include <algorithm>
#include <cmath>
#include <fstream>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

constexpr std::size_t kLumaBytes = std::size_t{96} * 64;

// A sanitizer holds on to memory that has been freed.
constexpr bool kMemoryIsOwn = !FRAMEPIPE_SANITIZED;

double mean_difference(const std::string& left, const std::string& right) {
  EXPECT_EQ(left.size(), right.size());
  double sum = 0;
  for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    sum += std::abs(static_cast<std::uint8_t>(left[i]) - static_cast<std::uint8_t>(right[i]));
  }
  return sum / static_cast<double>(left.size());
}

using Running = ProgramOnBackend;

TEST_P(Running, AnEmptyChainGivesTheDecodedFrames) {
  write_file(folder / "copy.yaml", "chain: []");
  for (const char* pixel_format : {"yuv420p", "yuv422p10le"}) {
    make_clip("in.mp4", 11, {"-pix_fmt", pixel_format});
    run({"copy.yaml", "in.mp4", "-o", "out.y4m", "--overwrite", "--batch", "4"});
    EXPECT_TRUE(raw_frames("out.y4m") == raw_frames("in.mp4")) << pixel_format;
  }
}

TEST_P(Running, AFilterGivesFfmpegsResultAndTheVideoShowsIt) {
  make_clip("in.mp4", 9);
  write_file(folder / "a.yaml", R"(
chain: [{convolve: {kernel: [[0, 0, 0], [0, -1, 0], [0, 0, 0]], divisor: 1, offset: 255, planes: luma}}]
outputs: [{path: a.y4m}, {path: a.mp4, crf: 5}, {path: a.npy}])");
  run({"a.yaml", "in.mp4"});
  const std::string negative =
      raw_frames("in.mp4", {"-vf", "geq=lum='255-p(X,Y)':cb='p(X,Y)':i=n"});
  EXPECT_TRUE(raw_frames("a.y4m") == negative);
  EXPECT_LT(mean_difference(raw_frames("a.mp4"), negative), 1);
  const std::string array = read_file(folder / "a.npy");
  EXPECT_THAT(array.substr(0, 128), HasSubstr("(9, 64, 96)"));
  EXPECT_TRUE(array.ends_with(negative.substr(8 * kLumaBytes * 3 / 2, kLumaBytes)));
}

TEST_P(Running, FullWritesAVideoForEachLevelWithTheSound) {
  make_clip("in.mp4", 12, {"-f", "lavfi", "-i", "sine=duration=0.4"});
  run({"full", "in.mp4", "--output-dir", "new/out"});
  ASSERT_THAT(files("new/out"), ElementsAre("in_full_0.mp4", "in_full_1.mp4", "in_full_2.mp4",
                                            "in_full_3.mp4", "in_full_4.mp4"));
  EXPECT_EQ(probe("new/out/in_full_4.mp4", "frame=pts_time"), probe("in.mp4", "frame=pts_time"));
  EXPECT_THAT(probe("new/out/in_full_0.mp4", "stream=codec_name", "a"), ElementsAre("aac"));
}

TEST_P(Running, EachLevelGoesToItsOwnFile) {
  make_clip("in.y4m", 3);
  write_file(folder / "a.yaml", R"(
chain: [{pyramid: {sigmas: [1, 4]}}]
outputs: [{path: "s{sigma}.y4m"}, {path: sheet.y4m, chain: [mosaic]}])");
  run({"a.yaml", "in.y4m"});
  run({"blur", "in.y4m", "--set", "gaussian.sigma=4", "-o", "alone.y4m"});
  const std::string alone = raw_frames("alone.y4m");
  EXPECT_LT(mean_difference(raw_frames("s4.y4m"), alone), 0.05);
  EXPECT_GT(mean_difference(raw_frames("s1.y4m"), alone), 2);
  EXPECT_EQ(raw_frames("sheet.y4m").size(), alone.size());
}

TEST_P(Running, FramesAreTheSameForAnyBatchStreamAndThreadCount) {
  make_clip("in.mp4", 23);
  write_file(folder / "a.yaml", R"(
chain: [denoise, {clahe: {smooth: 0.2}}]
outputs:
  - {path: steady.y4m}
  - {path: levels.npy, chain: [{pyramid: {sigmas: [1, 2]}}, equalize, dwt]}
  - {path: picked.npy, chain: [{select: {every: 0.2}}, unsharp]})");
  run({"a.yaml", "in.mp4", "--output-dir", "first", "--batch=1", "--streams=1", "--threads=1"});
  ASSERT_EQ(files("first").size(), 4);
  EXPECT_THAT(read_file(folder / "first/picked.npy").substr(0, 128), HasSubstr("(4, 64, 96)"));
  for (const Command& sizes : {Command{},
                               {"--batch=2", "--streams=5", "--threads=3"},
                               {"--batch=7", "--streams=2"},
                               {"--batch=64"}}) {
    run(Command{"a.yaml", "in.mp4", "--output-dir", "other", "--overwrite"} + sizes);
    for (const std::string& name : files("first")) {
      EXPECT_TRUE(read_file(folder / "first" / name) == read_file(folder / "other" / name))
          << name << " with " << testing::PrintToString(sizes);
    }
  }
}

TEST_P(Running, PartOfAVideoBecomesImagesNamedByInputFrame) {
  make_clip("in.mp4", 30);
  run({"blur", "in.mp4", "--start", "0:00.5", "--frames", "2", "-o", "out/f.jpg"});
  EXPECT_THAT(files("out"), ElementsAre("f_000015.jpg", "f_000016.jpg", "f_frames.csv"));
  run({"blur", "in.mp4", "--start", "0.5", "--duration", "0.1", "-o", "part.mp4"});
  EXPECT_THAT(probe("part.mp4", "frame=pts_time"), ElementsAre("0.000000", "0.033333", "0.066667"));
}

TEST_P(Running, TakesPhotosAndSequences) {
  make_clip("f_%03d.png", 4);
  write_file(folder / "copy.yaml", "chain: []");
  run({"copy.yaml", "f_001.png"});
  EXPECT_TRUE(raw_frames("f_001_copy.png") == raw_frames("f_001.png"));
  run({"copy.yaml", "f_%03d.png", "--fps", "2"});
  EXPECT_THAT(probe("f_copy.mp4", "stream=nb_frames,duration"), ElementsAre("2.000000", "4"));
}

TEST_F(Program, ABitrateHoldsForTheFramesThatSelectKeeps) {
  constexpr int kSeconds = 10;
  constexpr double kBitrate = 40'000;
  make_clip("in.y4m", kSeconds * 30, {"-vf", "noise=alls=60:allf=t"});
  write_file(folder / "few.yaml", "chain:\n- select: {every: 0.2}\noutputs:\n- bitrate: 40k");
  succeed({"run", "few.yaml", "in.y4m"});
  const double bitrate = 8.0 * std::filesystem::file_size(folder / "in_few.mp4") / kSeconds;
  EXPECT_NEAR(bitrate, kBitrate, kBitrate / 2);  // an average is met only roughly in 50 frames
}

TEST_F(Program, AProxyIsNeverLargerThanItsSource) {
  make_clip("small.y4m", 1);
  make_clip("tall.y4m", 1, {"-s", "64x2160"});
  succeed({"run", "deliver", "small.y4m", "tall.y4m"});
  EXPECT_THAT(probe("small_proxy.mp4", "stream=width,height"), ElementsAre("96", "64"));
  EXPECT_THAT(probe("tall_proxy.mp4", "stream=width,height"), ElementsAre("32", "1080"));
}

TEST_F(Program, MemoryDoesNotFollowTheSidecar) {
  make_clip("in.mp4", 6);
  write_file(folder / "a.yaml", "outputs: [{path: a.mp4}, {path: b.mov}, {path: s/c.jpg}]");
  const std::string cue = "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 45.5] [longitude: 13.5]\n";
  const auto peak_kib_for = [&](int cues) {
    {  // A child's peak starts from its parent's size, so the text is never held here.
      std::ofstream sidecar(folder / "in.SRT");
      for (int count = 0; count < cues; ++count) sidecar << cue << std::string(8000, '.') << "\n\n";
    }
    return succeed({"run", "a.yaml", "in.mp4", "--frames=3", "--overwrite", "--backend=cpu"})
        .peak_resident_kib;
  };
  const long small_peak = peak_kib_for(1);
  const long large_peak = peak_kib_for(kMemoryIsOwn ? 1000 : 20);
  if (kMemoryIsOwn) {
    EXPECT_LT(large_peak, small_peak + 6000);
  }
  EXPECT_GT(read_file(folder / "b.SRT").size(), (kMemoryIsOwn ? 1000 : 20) * 8000);
}

TEST_P(Running, MemoryIsFlatAndSoundInStepOver30000Frames) {
  const auto peak_kib_for = [&](int frames) {
    const std::string seconds = std::to_string(frames / 30);
    ffmpeg({"-f", "lavfi", "-i", "testsrc2=size=48x48:rate=30:duration=" + seconds, "-f", "lavfi",
            "-i", "sine=sample_rate=8000:duration=" + seconds, "-preset", "ultrafast", "-threads",
            "1", "-c:a", "pcm_s16le", folder / "in.mkv"});
    return run({"equalize", "in.mkv", "-o", "out.mkv", "--overwrite", "--threads=1", "--set",
                "outputs.0.preset=ultrafast"})
        .peak_resident_kib;
  };
  const long short_peak = peak_kib_for(3'000);
  const long long_peak = peak_kib_for(30'000);
  if (kMemoryIsOwn) {
    EXPECT_LT(long_peak, short_peak + short_peak / 20);
  }
  for (const char* stream : {"V:0", "a:0"}) {
    // An encoder may store frames in another order than it shows them.
    const auto times_in = [&](const std::string& name) {
      std::vector<std::string> times = probe(name, "packet=pts_time", stream);
      std::ranges::sort(times);
      return times;
    };
    EXPECT_TRUE(times_in("out.mkv") == times_in("in.mkv")) << stream;
  }
}

INSTANTIATE_TEST_SUITE_P(, Running, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_F(Program, PipesCarryY4m) {
  make_clip("in.y4m", 5);
  const ProcessResult piped = shell("cat in.y4m | framepipe run equalize - -o - -q > piped.y4m");
  EXPECT_EQ(piped.status, 0);
  EXPECT_EQ(piped.err, "");
  succeed({"run", "equalize", "in.y4m", "-o", "file.y4m"});
  EXPECT_TRUE(raw_frames("piped.y4m") == raw_frames("file.y4m"));
}

TEST_F(Program, FileNamesAreOnlyNames) {
  make_clip("in.y4m", 2);
  for (const std::string stem : {"-a b'c\"", "100%d {frame}", "[a,b]", "http:x", "\u98DB\u884C"}) {
    std::filesystem::copy_file(folder / "in.y4m", folder / (stem + ".y4m"));
    succeed({"run", "blur", "--", stem + ".y4m"});
    EXPECT_TRUE(std::filesystem::exists(folder / (stem + "_blur.mp4"))) << stem;
  }
}

TEST_F(Program, AFolderMayBeNamedAsACommandOrAPresetIs) {
  make_clip("info/a.y4m", 1);
  make_clip("blur/b.y4m", 1);
  succeed({"run", "blur", "info", "blur", "--output-dir", "run"});
  EXPECT_THAT(files("run"), ElementsAre("a_blur.mp4", "b_blur.mp4"));
}

TEST_F(Program, ListsStagesPresetsAndTheMachine) {
  EXPECT_THAT(succeed({"stages"}).out, HasSubstr("mosaic: "));
  EXPECT_THAT(succeed({"stages", "Gaussian"}).out, HasSubstr("default 1.6"));
  EXPECT_THAT(succeed({"presets"}).out, HasSubstr("A Gaussian blur."));
  write_file(folder / "mine.yaml", succeed({"presets", "full"}).out);
  EXPECT_THAT(succeed({"check", "mine.yaml"}).out, HasSubstr("3 stages"));
  EXPECT_THAT(succeed({"info"}).out, HasSubstr("libx264"));
  EXPECT_THAT(succeed({"run", "--help"}).out, HasSubstr("--max-memory"));
}

TEST_F(Program, CheckPrintsThePlanAndWritesNothing) {
  make_clip("in.mp4", 3);
  const std::string plan = succeed({"check", "dwt", "in.mp4", "--output-dir", "out"}).out;
  for (const char* part : {"96x64 yuv420p", "draw ->", "out/in_dwt.mp4", "decoder", "memory"}) {
    EXPECT_THAT(plan, HasSubstr(part));
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

}  // namespace
}  // namespace framepipe::test
