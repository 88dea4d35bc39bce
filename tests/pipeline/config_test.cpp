#include "pipeline/config/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "pipeline/config/quantities.h"

namespace framepipe::test {
namespace {

using namespace pipeline;

using testing::ElementsAre;
using testing::HasSubstr;

Config config_of(std::string_view text, const std::vector<std::string>& assignments = {}) {
  ConfigChanges changes;
  for (const std::string& assignment : assignments) {
    changes.overrides.push_back(parse_override(assignment));
  }
  return parse_config(text, {"a.yaml"}, changes);
}

std::string refusal_of(std::string_view text, const std::vector<std::string>& assignments = {}) {
  try {
    config_of(text, assignments);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Config, ReadsEveryKey) {
  const Config config = config_of(R"(
backend: cpu
decoder: software
device: [0, 2]
batch: 4
streams: auto
max_memory: 2G
chain:
  - pyramid: {sigmas: [1, 2]}
  - equalize
outputs:
  - &shared {path: a.mp4, codec: hevc, crf: 20.5, preset: fast, options: {x265-params: "aq-mode=3"}}
  - {<<: *shared, path: b.mp4, chain: [mosaic]}
  - {path: c.mp4, bitrate: 20M, gop: 60}
)");
  EXPECT_EQ(config.name, "a");
  EXPECT_EQ(config.settings.backend, Backend::kCpu);
  EXPECT_EQ(config.settings.decoder, decode::DecoderChoice::kSoftware);
  EXPECT_THAT(config.settings.devices, ElementsAre(0, 2));
  EXPECT_EQ(config.settings.batch, 4);
  EXPECT_EQ(config.settings.streams, std::nullopt);
  EXPECT_EQ(config.settings.max_memory, std::size_t{2} << 30);
  EXPECT_THAT(config.outputs[0].level_sigmas, ElementsAre(1, 2));
  EXPECT_EQ(config.outputs[0].encoding.options.at("x265-params"), "aq-mode=3");
  EXPECT_EQ(config.outputs[1].path, "b.mp4");
  EXPECT_EQ(config.outputs[1].encoding.crf, 20.5);
  EXPECT_TRUE(config.outputs[1].level_sigmas.empty());
  EXPECT_EQ(config.outputs[2].encoding.bitrate, 20'000'000);
  EXPECT_EQ(config.outputs[2].encoding.gop, 60);
}

TEST(Config, EveryPresetIsValid) {
  ASSERT_FALSE(all_presets().empty());
  for (const Preset& preset : all_presets()) {
    EXPECT_EQ(load_config(std::string(preset.name)).name, preset.name);
    EXPECT_TRUE(preset.text.starts_with("# ")) << preset.name;
  }
}

TEST(Config, ReadsAsPeopleSaveIt) {
  const std::string plain = "chain:\n  - gaussian:\n      sigma: 2.5\n      border: zero\n";
  std::string little_endian = "\xFF\xFE";
  std::string big_endian = "\xFE\xFF";
  for (const char letter : plain) {
    little_endian += {letter, '\0'};
    big_endian += {'\0', letter};
  }
  for (const std::string& text : std::vector<std::string>{
           "\xEF\xBB\xBF" + plain, little_endian, big_endian, little_endian.substr(2),
           "# caf\xE9\n" + plain, "---\n" + plain + "\t\n---\n",
           "chain:\r\n  - gaussian:\r\n      sigma: 2.5\r\n      border: zero\r\n",
           "chain:\r  - gaussian:\r      sigma: 2.5\r      border: zero",
           "chain:\n\u00A0\u00A0- gaussian: {sigma:\u00A02.5, border: zero}",
           "Chain: [{GAUSSIAN: {Sigma: '2.5', BORDER: Zero}}]",
           R"({"chain":[{"gaussian":{"sigma":25e-1,"border":"zero"}}]})"}) {
    const Arguments arguments = config_of(text).chain.at(0).arguments;
    EXPECT_EQ(arguments.number("sigma"), 2.5) << text;
    EXPECT_EQ(arguments.text("border"), "zero") << text;
  }
}

TEST(Config, RefusalsGiveThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.yaml:1: a config is a map"},
      {"chian: []", "a.yaml:1: in the config, unknown key 'chian'; the nearest is 'chain'"},
      {"chain:\n- gausian", "a.yaml:2: unknown stage 'gausian'; the nearest is 'gaussian'"},
      {"chain:\n- gaussian:\n    sgima: 1", "a.yaml:3: in gaussian, unknown key 'sgima'"},
      {"chain:\n- gaussian: {sigma: 101}", "a.yaml:2: sigma must be a number from"},
      {"chain: [{gaussian: {sigma: .nan}}]", "sigma must be a number"},
      {"chain: [{gaussian: {sigma: }}]", "not nothing"},
      {"chain: [{box: {radius: 1.5}}]", "must be a whole number"},
      {"chain: [{box: {border: wrap}}]", "(allowed: reflect, replicate, zero)"},
      {"chain: [{gaussian: 2}]", "gaussian must be a map"},
      {"chain:\n- gaussian:\n  sigma: 2", "a.yaml:3: 'sigma' is level with the stage"},
      {"chain: gaussian", "chain must be a list"},
      {"batch: 1\nBatch: 2", "a.yaml:2: the key 'Batch' is repeated"},
      {"batch: 1\n---\nbatch: 2", "one YAML document"},
      {"chain: [", "not valid YAML"},
      {"```yaml\nbatch: 2\n```", "Markdown"},
      {"chain:\n\t- gray", "a.yaml:2: this line is indented with a tab"},
      {"chain:\n- gaussian:\n    sigma: 1,6", "decimal comma"},
      {"chain: [{gaussian: {sigma: 1,6}}]", "decimal comma"},
      {"chain: [{pyramid: {sigmas: [1,6, 3,2]}}]", "decimal comma"},
      {"chain: [{convolve: {kernel: [[1, 2, 3], [1], [1, 2, 3]]}}]", "of one length"},
      {"chain: [dwt, equalize]", "equalize: cannot take the coefficients"},
      {"chain: [idwt]", "needs a dwt"},
      {"chain: [{pyramid: {difference: true}}, idwt]", "needs a dwt"},
      {"chain: [pyramid, mosaic]\noutputs: [{chain: [pyramid]}]", "a.yaml:2: pyramid: cannot"},
      {"outputs:\n- path: {stem}.mp4", "a.yaml:2: a path that starts with a placeholder"},
      {"outputs: [{path: '{stme}.mp4'}]", "the nearest is 'stem'"},
      {"outputs: [{path: '{sigma}.mp4'}]", "needs the levels of a pyramid"},
      {"outputs: [{path: '{frame}.mp4'}]", "is for images"},
      {"outputs:\n- {path: a.xyz}", "a.yaml:2: "},
      {"outputs:\n- {codec: h265x}", "a.yaml:2: "},
      {"outputs:\n- {path: a.mp4, codec: prores}", "a.yaml:2: "},
      {std::string("ftyp\0\0\0b", 8), "not text"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text;
}

TEST(Config, TightCommasAloneAreNotDecimal) {
  const Config config = config_of(
      "chain: [{convolve: {kernel: [[0,-1,0], [-1,5,-1], [1,2,1]]}}, {pyramid: {sigmas: "
      "[1,2,4]}}]");
  EXPECT_THAT(config.outputs[0].level_sigmas, ElementsAre(1, 2, 4));
}

TEST(Config, RefusesWhatIsPastTheLimits) {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string previous = "*a" + std::to_string(i - 1) + ", ";
    const std::string name = "a" + std::to_string(i);
    aliases.append(name).append(": &").append(name).append(" [" + repeated(previous, 9) + "x]\n");
  }
  EXPECT_THAT(refusal_of(aliases), HasSubstr("aliases expanded"));
  EXPECT_THAT(refusal_of("a: &a [*a]"), HasSubstr("contains itself"));
  EXPECT_THAT(refusal_of(repeated("[", 100'000)), HasSubstr("nested more than"));
  EXPECT_THAT(refusal_of(repeated("# comment\n", 30'000)), HasSubstr("at most 256 KiB"));
  EXPECT_EQ(refusal_of("chain:\n" + repeated("- gray\n", 64)), "accepted");
  EXPECT_THAT(refusal_of("chain:\n" + repeated("- gray\n", 65)), HasSubstr("the limit is 64"));
  EXPECT_THAT(refusal_of("chain: [{pyramid: {sigmas: [1, 2, 3, 4, 5, 6, 7, 8, 9], octaves: 8}}]"),
              HasSubstr("the limit is 64"));
  EXPECT_THAT(refusal_of("outputs:\n" + repeated("- {}\n", 33)), HasSubstr("the limit is 32"));
}

TEST(Overrides, ReachStagesOutputsAndSettings) {
  const Config config =
      config_of("chain: [gaussian, clahe, gaussian]",
                {"clahe.clip=3", "CLAHE.tiles=[4, 2]", "chain.2.sigma=5", "outputs.0.crf=23",
                 "outputs.0.path={stem}.mkv", "outputs.0.options.tune=film", "batch=2"});
  EXPECT_EQ(config.chain[0].arguments.number("sigma"), 1.6);
  EXPECT_EQ(config.chain[1].arguments.number("clip"), 3);
  EXPECT_THAT(config.chain[1].arguments.list("tiles"), ElementsAre(4, 2));
  EXPECT_EQ(config.chain[2].arguments.number("sigma"), 5);
  EXPECT_EQ(config.outputs[0].encoding.crf, 23);
  EXPECT_EQ(config.outputs[0].path, "{stem}.mkv");
  EXPECT_EQ(config.outputs[0].encoding.options.at("tune"), "film");
  EXPECT_EQ(config.settings.batch, 2);
}

TEST(Overrides, RefusalsNameTheFlag) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"gaussian.sigma=2", "gaussian occurs 2 times"},
      {"box.radius=2", "there is no box to set"},
      {"chain.3.sigma=2", "no position in chain"},
      {"chain.99999999999999999999.sigma=2", "no position in chain"},
      {"clahe.clpi=2", "--set clahe.clpi=2: in clahe, unknown key 'clpi'"},
      {"clahe.clip=2,5", "decimal comma"},
      {"clahe.clip", "KEY=VALUE"}};
  for (const auto& [assignment, message] : cases) {
    EXPECT_THAT(refusal_of("chain: [gaussian, clahe, gaussian]", {assignment}), HasSubstr(message));
  }
}

TEST(OutputFlag, KeepsAPresetsQualityOnlyForAJpeg) {
  const auto quality_for = [](const char* path) {
    return load_config("stills", {.output_path = path}).outputs.at(0).encoding.quality;
  };
  EXPECT_EQ(quality_for("o.JPEG"), 95);
  EXPECT_EQ(quality_for("o.png"), std::nullopt);
}

TEST(Quantities, ReadTimesAndSizes) {
  EXPECT_EQ(parse_time("12.5"), 12.5);
  EXPECT_EQ(parse_time("1:02:03.5"), 3723.5);
  EXPECT_EQ(parse_time("90:00"), 5400);
  for (const char* wrong : {"", "-1", "1:60", "1.5:00", "1:2:3:4", "1:", "inf"}) {
    EXPECT_EQ(parse_time(wrong), std::nullopt) << wrong;
  }
  EXPECT_EQ(parse_scaled("1.5 GiB", 1024), 1.5 * (1 << 30));
  EXPECT_EQ(parse_scaled("800k", 1000), 800'000);
  EXPECT_EQ(parse_scaled("2Gx", 1024), std::nullopt);
}

}  // namespace
}  // namespace framepipe::test
