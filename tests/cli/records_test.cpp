#include <nlohmann/json.hpp>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using Json = nlohmann::ordered_json;

std::vector<Json> records_in(const std::filesystem::path& path) {
  std::vector<Json> records;
  for (const std::string& line : lines_of(read_file(path))) records.push_back(Json::parse(line));
  return records;
}

std::string keys_of(const Json& record) {
  std::string keys;
  for (const auto& member : record.items()) keys += (keys.empty() ? "" : " ") + member.key();
  return keys;
}

double number_in(const Json& record, const char* key) { return record.at(key).get<double>(); }

std::string text_in(const Json& record, const char* key) {
  return record.at(key).get<std::string>();
}

using Records = ProgramOnBackend;

TEST_P(Records, HaveALineForEachBatchAndASummary) {
  make_clip("in.mp4", 10);
  const ProcessResult result = run({"dwt", "in.mp4", "--batch", "4", "--stats", "s.jsonl", "-v"});
  EXPECT_THAT(result.err, HasSubstr("batch 2: frames 8-9"));
  EXPECT_THAT(result.err, HasSubstr("bottleneck"));

  const std::vector<Json> records = records_in(folder / "s.jsonl");
  ASSERT_EQ(records.size(), 4);
  const Json& batch = records[2];
  EXPECT_EQ(keys_of(batch),
            "type input batch first_frame frames start_s end_s decode_ms upload_ms compute_ms "
            "download_ms encode_ms stages fps compute_fps megapixels_per_s latency_ms");
  EXPECT_EQ(number_in(batch, "first_frame"), 8);
  EXPECT_EQ(number_in(batch, "frames"), 2);
  EXPECT_EQ(text_in(batch["stages"][0], "name"), "dwt");
  EXPECT_NEAR(number_in(batch["stages"][0], "ms") + number_in(batch["stages"][1], "ms"),
              number_in(batch, "compute_ms"), 1e-5);
  EXPECT_NEAR(2 / number_in(batch, "fps"),
              number_in(batch, "end_s") - number_in(records[1], "end_s"), 1e-5);

  const Json& summary = records[3];
  EXPECT_EQ(keys_of(summary),
            "type version input status error frames seconds fps realtime backend decoder outputs "
            "bottleneck peak_host_bytes peak_device_bytes dropped_streams live frames_dropped "
            "median_latency_ms worst_latency_ms");
  EXPECT_EQ(text_in(summary, "status"), "ok");
  EXPECT_EQ(text_in(summary, "backend"), GetParam());
  EXPECT_EQ(number_in(summary["outputs"][0], "frames"), 10);
  EXPECT_NEAR(30 * number_in(summary, "realtime"), number_in(summary, "fps"), 1e-3);
}

TEST_P(Records, ShowThatNoOutputMeansNoDownloadAndACapIsKept) {
  make_clip("in.mp4", 40, {"-s", "640x360", "-preset", "ultrafast"});
  run({"full", "in.mp4", "--no-output", "--max-memory", "32M", "--stats", "s.jsonl"});
  EXPECT_THAT(files(), ElementsAre("in.mp4", "s.jsonl"));
  const std::vector<Json> records = records_in(folder / "s.jsonl");
  EXPECT_GT(number_in(records.front(), "compute_ms"), 0);
  EXPECT_EQ(number_in(records.front(), "download_ms"), 0);
  EXPECT_EQ(number_in(records.back(), "frames"), 40);
  EXPECT_LE(number_in(records.back(), "peak_host_bytes"), 32 << 20);
  EXPECT_LE(number_in(records.back(), "peak_device_bytes"), 32 << 20);
}

TEST_P(Records, ACardIsMirroredResumedAndEachInputAccountedFor) {
  make_clip("card/100/a.MP4", 3);
  make_clip("card/101/a.MP4", 5, {"-s", "64x48"});
  make_clip("card/101/p.jpg", 1);
  write_file(folder / "card/100/broken.MP4", "not a video");
  const auto statuses_with = [&](const Command& options) {
    const ProcessResult result =
        framepipe(Command{"run", "pyramid", "card", "--set", "pyramid.sigmas=[1, 2]", "--backend",
                          GetParam(), "--output-dir", "card/out", "--stats", "s.jsonl"} +
                  options);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("4 inputs: "));
    std::map<std::string, std::string> by_input;
    for (const Json& record : records_in(folder / "s.jsonl")) {
      if (record["type"] == "summary")
        by_input[text_in(record, "input")] = text_in(record, "status");
    }
    std::string statuses;
    for (const auto& [input, status] : by_input) statuses += status + " ";
    return statuses;
  };
  EXPECT_EQ(statuses_with({"--jobs", "2", "--device", "0,0"}), "ok failed ok ok ");
  const std::vector<std::string> all = files("card/out");
  EXPECT_THAT(all,
              ElementsAre("100/a_pyramid_0.mp4", "100/a_pyramid_1.mp4", "101/a_pyramid_0.mp4",
                          "101/a_pyramid_1.mp4", "101/p_pyramid_0.jpg", "101/p_pyramid_1.jpg"));

  const auto kept_since = std::filesystem::last_write_time(folder / "card/out" / all[2]);
  const std::string frames = raw_frames("card/out/" + all[3]);
  std::filesystem::remove(folder / "card/out" / all[3]);
  EXPECT_EQ(statuses_with({"--skip-existing"}), "skipped failed ok skipped ");
  EXPECT_EQ(files("card/out"), all);
  EXPECT_EQ(frames.size(), raw_frames("card/out/" + all[3]).size());
  EXPECT_TRUE(std::filesystem::last_write_time(folder / "card/out" / all[2]) == kept_since);
}

TEST_P(Records, NoStateIsCarriedFromOneInputToTheNext) {
  make_clip("a.y4m", 6, {"-vf", "lutyuv=y=val*0.9"});
  make_clip("b.y4m", 6);
  run({"enhance", "a.y4m", "b.y4m", "--jobs", "1", "-o", "{stem}.npy"});
  run({"enhance", "b.y4m", "-o", "alone.npy"});
  EXPECT_TRUE(read_file(folder / "b.npy") == read_file(folder / "alone.npy"));
}

INSTANTIATE_TEST_SUITE_P(, Records, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace framepipe::test
