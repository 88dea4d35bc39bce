#include <fmt/core.h>

#include <functional>
#include <map>
#include <numeric>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

using namespace std::string_literals;

constexpr std::size_t kPngHeaderBytes = 33;

std::string little_endian(std::size_t value, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, value >>= 8) text += static_cast<char>(value);
  return text;
}

/// A grey TIFF of 4x2, with a directory for each of `pages`: one more tag, and its value.
std::string tiff_with(const std::vector<std::pair<int, int>>& pages) {
  std::string file = "II*\0\x10\0\0\0"s + "samples.";
  for (std::size_t page = 0; page < pages.size(); ++page) {
    const std::map<int, int> tags{{256, 4}, {257, 2}, {258, 8}, {259, 1},   {262, 1},
                                  {273, 8}, {278, 2}, {279, 8}, pages[page]};
    file += little_endian(tags.size(), 2);
    for (const auto& [tag, value] : tags)
      file += little_endian(tag, 2) + "\3\0\1\0\0\0"s + little_endian(value, 4);
    file += little_endian(page + 1 < pages.size() ? file.size() + 4 : 0, 4);
  }
  return file;
}

class Photos : public Program {
 protected:
  /// The warnings of a run on a file that holds `bytes`.
  std::string warnings_for(const std::string& name, const std::string& bytes,
                           const std::string& output = "out.png") {
    write_file(folder / name, bytes);
    return succeed({"run", "blur", name, "-o", output, "--overwrite", "-q", "--backend=cpu"}).err;
  }
};

TEST_F(Photos, PicturesAfterTheFirstAreNamedAsLost) {
  for (const char* name : {"a.pgm", "a.png", "a.jpg"}) {
    make_clip(name, 1);
    const std::string one = read_file(folder / name);
    EXPECT_THAT(warnings_for(name, one), IsEmpty());
    EXPECT_THAT(warnings_for(name, one + one), HasSubstr("but the first")) << name;
  }
  const std::pair page{254, 0};
  const std::pair thumbnail{254, 1};
  EXPECT_THAT(warnings_for("a.tif", tiff_with({page, thumbnail})), IsEmpty());
  EXPECT_THAT(warnings_for("a.tif", tiff_with({page, page})), HasSubstr("but the first"));
}

TEST_F(Photos, ATiffIsTurnedUprightAndItsLostTagsAreNamed) {
  EXPECT_THAT(warnings_for("a.tif", tiff_with({{274, 6}})), IsEmpty());
  EXPECT_THAT(probe("out.png", "stream=width,height"), ElementsAre("2", "4"));
  EXPECT_THAT(warnings_for("a.tif", tiff_with({{700, 1}})), HasSubstr("EXIF, GPS and XMP"));
}

TEST_F(Photos, WhatAnOutputCannotHoldIsNamed) {
  make_clip("a.jpg", 1);
  const std::string exif = "\xFF\xE1\0\x16"s + "Exif\0\0MM\0*\0\0\0\x08\0\0\0\0\0\0"s;
  const std::string profile = "\xFF\xE2\0\x14ICC_PROFILE\0\1\1data"s;
  const std::string photo = read_file(folder / "a.jpg").insert(2, exif + profile);
  for (const char* output : {"out.mp4", "out.y4m", "out.npy", "out.tif"})
    EXPECT_THAT(warnings_for("a.jpg", photo, output), HasSubstr("dropped the EXIF")) << output;
  EXPECT_THAT(warnings_for("a.jpg", photo, "out.ppm"), HasSubstr("dropped the ICC profile"));
  EXPECT_THAT(warnings_for("a.jpg", photo, "out.jpg"), IsEmpty());
}

TEST_F(Photos, ThermalDataAndTheSecondPictureAreKeptOrNamed) {
  make_clip("a.jpg", 1);
  make_clip("visible.jpg", 1, {"-vf", "hflip"});
  const std::string second = read_file(folder / "visible.jpg");
  const std::string thermal = "\xFF\xE3\xC3\x52" + std::string(50'000, 't');
  std::string photo = read_file(folder / "a.jpg").insert(2, thermal + thermal + thermal);

  // The index comes first, and its offsets count from its own start, ten bytes into the file.
  constexpr std::size_t kIndexSegmentBytes = 78;
  constexpr std::size_t kListAt = 38;
  const std::size_t size = photo.size() + kIndexSegmentBytes;
  std::string index = "\xFF\xE2\0\x4CMPF\0II*\0\x08\0\0\0\2\0\1\xB0\4\0"s;
  const std::vector<std::size_t> numbers{
      1,         2,    0x7'B002, 32, kListAt, 0,  // the directory
      0,         size, 0,        0,  0,       second.size(),
      size - 10, 0};
  for (const std::size_t number : numbers) index += little_endian(number, 4);
  ASSERT_EQ(index.size(), kIndexSegmentBytes);
  photo.insert(2, index).append(second);

  EXPECT_THAT(warnings_for("a.jpg", photo, "out/kept.jpg"), IsEmpty());
  const std::string kept = read_file(folder / "out/kept.jpg");
  EXPECT_NE(kept.find(thermal + thermal + thermal), std::string::npos);
  ASSERT_TRUE(kept.ends_with(second));
  const std::size_t index_at = kept.find("MPF\0II"s) + 4;
  const std::size_t second_at = kept.size() - second.size();
  EXPECT_EQ(kept.substr(index_at + kListAt + 4, 4), little_endian(second_at, 4));
  EXPECT_EQ(kept.substr(index_at + kListAt + 24, 4), little_endian(second_at - index_at, 4));
  EXPECT_THAT(framepipe({"run", "blur", "out"}).err, HasSubstr("nothing to process"));

  for (const char* output : {"out.png", "out.mp4", "out.npy"}) {
    EXPECT_THAT(warnings_for("a.jpg", photo, output),
                HasSubstr("dropped the thermal data and the second picture"));
  }
}

TEST_F(Photos, WhatIsNotKnownIsNamed) {
  make_clip("a.jpg", 1);
  const std::string jpeg = read_file(folder / "a.jpg").insert(2, "\xFF\xE9\0\x08MAKE\0x"s);
  EXPECT_THAT(warnings_for("a.jpg", jpeg + "gyro", "out.jpg"),
              AllOf(HasSubstr("APP9 (MAKE)"), HasSubstr("the data that follows the picture")));
  EXPECT_THAT(warnings_for("a.tif", tiff_with({{60'000, 1}})), HasSubstr("TIFF tag 60000"));
  make_clip("a.png", 1);
  const std::string chunk = "\0\0\0\0prVt\xA6\x87\x8C\x49"s;
  EXPECT_THAT(warnings_for("a.png", read_file(folder / "a.png").insert(kPngHeaderBytes, chunk)),
              HasSubstr("PNG chunk prVt"));
}

TEST_F(Photos, CommentsAndTextAreKeptOrNamed) {
  make_clip("a.jpg", 1);
  const std::string comment = "\xFF\xFE\0\x07ridge"s;
  const std::string jpeg = read_file(folder / "a.jpg").insert(2, comment);
  EXPECT_THAT(warnings_for("a.jpg", jpeg, "out.jpg"), IsEmpty());
  EXPECT_THAT(read_file(folder / "out.jpg"), HasSubstr(comment));
  EXPECT_THAT(warnings_for("a.jpg", jpeg), HasSubstr("dropped the JPEG's comments"));

  make_clip("a.png", 1);
  const std::string text = "\0\0\0\x0BtEXtTitle\0ridge\x61\xBA\xBE\x3D"s;
  const std::string png = read_file(folder / "a.png").insert(kPngHeaderBytes, text);
  EXPECT_THAT(warnings_for("a.png", png), IsEmpty());
  EXPECT_THAT(read_file(folder / "out.png"), HasSubstr(text));
  EXPECT_THAT(warnings_for("a.png", png, "out.jpg"), HasSubstr("dropped the PNG's text"));
}

using ManyPhotos = ProgramOnBackend;

TEST_P(ManyPhotos, ComeOutAsEachDoesAlone) {
  make_clip("a.jpg", 1,
            {"-vf", "scale=161:121,setsar=1,gblur=sigma=3", "-pix_fmt", "yuvj420p", "-q:v", "2"});
  make_clip("wide.jpg", 1, {"-vf", "scale=400:64,setsar=1,gblur=sigma=3", "-pix_fmt", "yuvj422p"});
  const std::string plain = read_file(folder / "a.jpg");
  const std::string turned = "\xFF\xE1\0\x22"s +
                             "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6"s +
                             std::string(6, '\0');
  const std::string profile = "\xFF\xE2\xFF\xFFICC_PROFILE\0\1\2"s + std::string(65'519, 'p') +
                              "\xFF\xE2\0\x14ICC_PROFILE\0\2\2rest"s;
  const std::vector kinds{plain, std::string(plain).insert(2, turned + profile),
                          read_file(folder / "wide.jpg"), plain.substr(0, plain.size() - 200)};
  std::filesystem::create_directory(folder / "in");
  for (int number = 0; number < 40; ++number)
    write_file(folder / fmt::format("in/{}.jpg", number), kinds[number % kinds.size()]);
  const ProcessResult all = framepipe({"run", "blur", "in", "-o", "all/{stem}.jpg", "--jobs", "3",
                                       "--backend", GetParam(), "--stats", "stats.jsonl"});
  EXPECT_EQ(all.status, 3);
  EXPECT_THAT(all.err, HasSubstr("30 ok, 10 damaged"));
  EXPECT_EQ(read_file(folder / "stats.jsonl").find("\"encoder\":\"mjpeg\"") == std::string::npos,
            GetParam() == "cuda"s && succeed({"info"}).out.find("nvjpeg") != std::string::npos);

  for (int number = 36; number < 40; ++number) {
    const std::string name = fmt::format("{}.jpg", number);
    framepipe({"run", "blur", "in/" + name, "-o", name, "--backend", GetParam()});
    EXPECT_EQ(probe("all/" + name, "stream=width,height"), probe(name, "stream=width,height"));
    // The encoders may differ, so each is held to the frame that has no loss.
    framepipe({"run", "blur", "in/" + name, "-o", name + ".png", "--backend", GetParam()});
    const Command as_rgb{"-pix_fmt", "rgb24"};
    const std::string truth = raw_frames(name + ".png", as_rgb);
    const auto error_of = [&](const std::string& jpeg) {
      const std::string frame = raw_frames(jpeg, as_rgb);
      EXPECT_EQ(frame.size(), truth.size());
      return std::transform_reduce(frame.begin(), frame.end(), truth.begin(), 0, std::plus(),
                                   [](std::uint8_t a, std::uint8_t b) { return std::abs(a - b); });
    };
    EXPECT_LE(error_of("all/" + name), 1.1 * error_of(name)) << name;
  }
  EXPECT_NE(read_file(folder / "all/37.jpg").find(profile), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(, ManyPhotos, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

TEST_F(Photos, EachOfASequenceKeepsItsOwnPosition) {
  make_clip("flight.y4m", 5, {"-r", "1"});
  std::string cues;
  for (int second = 0; second < 5; ++second) {
    cues += fmt::format("{0}\n00:00:0{0},000 --> 00:00:0{1},000\n", second, second + 1) +
            fmt::format("[latitude: -41.5] [longitude: 2.{}5] [abs_alt: -9.5]\n\n", second);
  }
  write_file(folder / "flight.SRT", cues);
  succeed({"run", "blur", "flight.y4m", "-o", "a/{frame}.jpg"});
  for (const char* name : {"a/000000.jpg", "a/000002.jpg"}) write_file(folder / name, "lost");

  EXPECT_EQ(framepipe({"run", "blur", "a/%06d.jpg", "-o", "b/{frame}.png"}).status, 3);
  succeed({"run", "blur", "b/%06d.png", "-o", "c/{frame}.jpg"});
  EXPECT_THAT(lines_of(read_file(folder / "c/frames.csv")),
              ElementsAre(HasSubstr("file"), HasSubstr(",-41.5000000,2.1500000,-9.500"),
                          HasSubstr(",2.3500000,"), HasSubstr(",2.4500000,")));
}

}  // namespace
}  // namespace framepipe::test
