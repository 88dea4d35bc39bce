#include <sys/stat.h>

#include "core/bytes.h"
#include "encode/mux/movie_editor.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

std::string words(std::initializer_list<std::size_t> values) {
  std::string bytes;
  for (const std::size_t value : values) bytes += to_big_endian(value, 4);
  return bytes;
}

std::string box(const std::string& type, const std::string& body) {
  return words({8 + body.size()}) + type + body;
}

/// A file of FFmpeg's, which ends with its `moov`, and to which boxes and tracks are added.
struct Movie {
  std::string bytes;

  /// Where each box on a path such as `moov/udta` starts. It takes the first of each type.
  std::vector<std::size_t> starts(std::string_view path) const {
    std::vector<std::size_t> found{bytes.rfind("moov") - 4};
    for (std::size_t at = 5; at < path.size(); at += 5)
      found.push_back(bytes.find(path.substr(at, 4), found.back() + 8) - 4);
    return found;
  }

  std::size_t size_at(std::size_t start) const { return big_endian(bytes.substr(start, 4)); }

  std::string find(std::string_view path) const {
    return bytes.substr(starts(path).back(), size_at(starts(path).back()));
  }

  void append(std::string_view path, const std::string& more) {
    const std::vector<std::size_t> parents = starts(path);
    bytes.insert(parents.back() + size_at(parents.back()), more);
    for (const std::size_t start : parents)
      bytes.replace(start, 4, words({size_at(start) + more.size()}));
  }

  /// Ten samples a second, which describe the video.
  void add_track(std::size_t id, const std::string& handler, const std::string& entry,
                 const std::vector<std::string>& samples) {
    std::string sizes = words({0, 0, samples.size()});
    std::string data;
    for (const std::string& sample : samples) {
      sizes += words({sample.size()});
      data += sample;
    }
    const std::size_t start = starts("moov").back();
    bytes.insert(start, box("mdat", data));
    const std::string table = box("stsd", words({0, 1}) + entry) +
                              box("stts", words({0, 1, samples.size(), 100})) +
                              box("stsc", words({0, 1, 1, samples.size(), 1})) +
                              box("stsz", sizes) + box("stco", words({0, 1, start + 8}));
    const std::string media = box("mdhd", words({0, 0, 0, 1000, 100 * samples.size(), 0})) +
                              box("hdlr", words({0, 0}) + handler + std::string(13, '\0')) +
                              box("minf", box("nmhd", words({0})) + box("stbl", table));
    append("moov", box("trak", box("tkhd", words({1, 0, 0, id}) + std::string(68, '\0')) +
                                   box("tref", box("cdsc", words({1}))) + box("mdia", media)));
  }
};

constexpr std::string_view kVideoEntry = "moov/trak/mdia/minf/stbl/stsd/avc1";
const std::string kGoProHeader = box("GPMF", "DEVC\0\1\0\x14MINFc\x0B\0\1HERO7 Black\0"s);
const std::string kXmp = box("uuid",
                             "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC"
                             "<x:xmpmeta/>");
const std::string kParrotEntry = box("mett", words({0, 1}) + "\0type=com.parrot.videometadata3\0"s);

class Boxes : public TranscodeTest {
 protected:
  Movie make_movie(const Command& arguments = {"-frames:v", "9"}) {
    return {read_file(make_input("plain.mp4", arguments))};
  }

  fs::path save(const Movie& movie) {
    write_file(inputs / "in.mp4", movie.bytes);
    return inputs / "in.mp4";
  }
};

TEST_F(Boxes, UserDataAndExtensionsAreKeptOrNamed) {
  Movie movie = make_movie();
  const std::string drone_speed = box("\251xsp", "\0\5\xFF\x7F+1.25"s);
  const std::string lens = box("udta", box("LENS", "wide"));
  const std::string ambient = box("amve", words({3140000, 0x3D134042}));
  const std::string item = box("zzzz", box("data", words({0, 0}) + "\1\2\3"));
  movie.append("moov/udta/meta/ilst", item);
  movie.append("moov/udta", kGoProHeader + drone_speed);
  movie.append("moov/trak", lens);
  movie.append(kVideoEntry, ambient);
  movie.bytes += kXmp;
  fs::path path = save(movie);
  for (const char* name : {"a.mov", "b.mp4"}) {
    path = transcode(path, name, {.start_seconds = 0.1});
    const Movie output{read_file(path)};
    EXPECT_THAT(output.find("moov/udta/meta/ilst"), HasSubstr(item)) << name;
    EXPECT_THAT(output.bytes, HasSubstr(kGoProHeader + drone_speed)) << name;
    EXPECT_EQ(output.bytes.find("GPMF"), output.bytes.rfind("GPMF")) << name;
    EXPECT_THAT(output.find("moov/trak"), HasSubstr(lens)) << name;
    EXPECT_THAT(output.find(kVideoEntry), HasSubstr(ambient)) << name;
    EXPECT_TRUE(output.bytes.ends_with(kXmp)) << name;
    EXPECT_EQ(dropped, "") << name;
  }
  EXPECT_EQ(probe(path, "stream=nb_frames"), "3");
  for (const char* name : {"c.mkv", "c.y4m"}) {
    transcode(inputs / "in.mp4", name);
    EXPECT_THAT(dropped, HasSubstr("the boxes zzzz, GPMF, ©xsp, uuid (XMP), LENS, amve: ")) << name;
  }
}

TEST_F(Boxes, ThoseThatCouldBeFalseInAnotherFileAreNamed) {
  Movie movie = make_movie();
  movie.append("moov", box("gps ", words({257, 1, 4096, 64})));
  movie.append("moov/udta", box("HMMT", words({1, 250})));
  movie.append("moov/trak/mdia/minf/stbl", box("tabl", "1"));
  movie.append(kVideoEntry, box("dpth", "1") + box("clap", words({60, 1, 48, 1, 0, 1, 0, 1})));
  const std::string xml = box("xml ", words({0}) + "<Device/>");
  movie.bytes += box("meta", words({0}) + box("iloc", words({0, 0})) + xml) +
                 box("free", box("3gf ", "log")) + "a trailer of gyro data";
  const std::string output = read_file(transcode(save(movie), "a.mp4", {.frames = 3}));
  for (const char* part : {"box gps ", "box HMMT", "box tabl", "box dpth", "box clap", "box 3gf ",
                           "items in the box meta", "22 bytes after the last box"}) {
    EXPECT_THAT(dropped, HasSubstr(part));
  }
  EXPECT_THAT(output, AllOf(HasSubstr(xml), Not(HasSubstr("iloc")), Not(HasSubstr("HMMT"))));
  EXPECT_THAT(read_file(transcode(inputs / "in.mp4", "b.mp4")), HasSubstr("HMMT"));
}

TEST_F(Boxes, DataThatIsHiddenInPaddingIsNamed) {
  const Movie plain = make_movie();
  const auto dropped_with = [&](const std::string& more) {
    transcode(save({plain.bytes + more}), "a.mp4");
    return dropped;
  };
  const std::string fix = "$GPRMC,120000,A";
  const std::string zeros(100'000, '\0');
  EXPECT_THAT(dropped_with(box("free", fix)), HasSubstr("15 bytes in the box free"));
  EXPECT_THAT(dropped_with(box("mdat", fix)), HasSubstr("15 bytes in a box mdat"));
  EXPECT_THAT(dropped_with(zeros + fix + zeros), HasSubstr("200015 bytes after the last box"));
  EXPECT_EQ(dropped_with(box("skip", zeros) + box("free", "IsoMedia File Produced with GPAC") +
                         box("free", std::string(99, '0')) + box("mdat", "") + zeros),
            "");
}

TEST_F(Boxes, TagsAreNamedByOutputsThatHoldOnlyFrames) {
  const fs::path path = make_input(
      "in.mp4", {"-frames:v", "1", "-metadata", "title=Ridge", "-metadata", "copyright=Me"});
  for (const char* name : {"a.y4m", "a.npy", "a.png"}) {
    transcode(path, name);
    EXPECT_THAT(dropped, HasSubstr("the tags copyright, title: ")) << name;
  }
}

TEST_F(Boxes, OrdinaryFilesGiveNoWarning) {
  for (const char* input : {"in.mp4", "in.mov", "in.mkv"}) {
    const fs::path path =
        make_input(input, {"-f", "lavfi", "-i", "sine", "-t", "0.1", "-c:a", "aac", "-metadata",
                           "title=Ridge", "-metadata", "comment=Süd"});
    for (const char* name : {"a.mp4", "a.mkv"}) {
      transcode(path, name);
      EXPECT_EQ(dropped, "") << input << " to " << name;
      EXPECT_EQ(probe(folder / name, "format_tags=title"), "Ridge") << input << " to " << name;
    }
  }
}

TEST_F(Boxes, AnyDataTrackKeepsItsSamplesAndDescription) {
  Movie movie = make_movie();
  const std::string motion_entry = box("camm", words({0, 1}));
  movie.add_track(7, "meta", kParrotEntry, {"P3a", "P3b", "P3c"});
  movie.add_track(9, "camm", motion_entry, {"gyro", "fix", "more"});
  movie.add_track(10, "hint", box("rtp ", words({0, 1, 0, 0})), {"hint"});
  for (const char* name : {"a.mp4", "a.mov"}) {
    const fs::path path = transcode(save(movie), name, {.start_seconds = 0.1});
    EXPECT_EQ(probe(path, "stream=codec_tag_string", "d"), "mett\ncamm");
    EXPECT_EQ(payload(path, "d:0") + payload(path, "d:1"), "P3bP3cfixmore");
    EXPECT_EQ(probe(path, "packet=pts_time", "d:1"), "0.000000\n0.100000");
    EXPECT_THAT(read_file(path),
                AllOf(HasSubstr(kParrotEntry), HasSubstr(motion_entry),
                      HasSubstr("camm" + words({0, 0, 0})), HasSubstr(box("cdsc", words({1}))),
                      Not(HasSubstr("gpmd")), Not(HasSubstr("GoPro"))));
    EXPECT_EQ(dropped, "data (rtp ): it refers to the original's packets\n");
  }
}

TEST_F(Boxes, TheyGoThroughPipes) {
  Movie movie = make_movie();
  movie.append("moov/udta", kGoProHeader);
  movie.add_track(2, "meta", kParrotEntry, {"P3a", "P3b"});
  for (const char* name : {"out.mp4", "in.fifo"}) mkfifo((folder / name).c_str(), 0600);
  Process reader({"cp", folder / "out.mp4", inputs / "fragments.mp4"});
  transcode(save(movie), "out.mp4");
  ASSERT_EQ(reader.wait().status, 0);

  const Process writer({"cp", inputs / "fragments.mp4", folder / "in.fifo"});
  const fs::path path = transcode(folder / "in.fifo", "back.mp4");
  EXPECT_THAT(read_file(path), AllOf(HasSubstr(kGoProHeader), HasSubstr(kParrotEntry)));
  EXPECT_EQ(payload(path, "d"), "P3aP3b");
  EXPECT_EQ(probe(path, "stream=nb_frames"), "9");
  EXPECT_EQ(dropped, "");
}

TEST_F(Boxes, DjisHeadersMoveToTheFirstSampleThatIsKept) {
  const std::string clip =
      "\x0A\x0A\x0A\x08\x0A\x06"
      "dvtm_A";
  const std::string stream = "\x12\x02\x08\x01";
  const std::string later_stream = "\x12\x02\x08\x02";
  const auto frame = [](int number) { return "\x1A\x02\x08"s + static_cast<char>(number); };
  std::vector<std::string> samples(20);
  for (int number = 0; number < 20; ++number) samples[number] = frame(number);
  samples[0].insert(0, clip + stream);
  samples[16].insert(0, later_stream);
  Movie movie = make_movie({"-g", "6"});  // so that a late start seeks past the first sample
  movie.add_track(2, "meta", box("djmd", words({0, 1, 0})), samples);
  const auto cut_at = [&](double start) {
    return payload(transcode(save(movie), "a.mp4", {.start_seconds = start, .frames = 6}), "d");
  };
  EXPECT_EQ(cut_at(0), samples[0] + frame(1));
  EXPECT_EQ(cut_at(0.5), clip + stream + frame(5) + frame(6));
  EXPECT_EQ(cut_at(1.6), clip + samples[16] + frame(17));
  EXPECT_EQ(cut_at(1.8), clip + later_stream + frame(18) + frame(19));
}

TEST_F(Boxes, WhatFfmpegPassesOverInMatroskaIsNamed) {
  write_file(inputs / "notes.txt", "notes");
  std::string bytes = read_file(make_input(
      "plain.mkv", {"-f", "lavfi", "-i", "sine", "-t", "0.1", "-c:a", "pcm_s16le", "-attach",
                    inputs / "notes.txt", "-metadata:s:t", "mimetype=text/plain", "-metadata",
                    "GYRO=abc", "-metadata:s:v", "lens=wide", "-write_crc32", "0"}));
  const auto change = [&](const std::string& from, const std::string& to) {
    bytes.replace(bytes.find(from), to.size(), to);
  };
  change("\x83\x81\x02", "\x83\x81\x20");   // the sound becomes a control track
  change("F`\x8Atext/", "F~");              // the file's type becomes its description
  change("GYRO\x44\x87", "GYRO\x44\x85");   // the tag becomes binary
  change("\xEC\x01\0\0\0\0\0\0"s, "\xC9");  // padding becomes an unknown element
  write_file(inputs / "in.mkv", bytes);
  transcode(inputs / "in.mkv", "a.mp4");
  for (const char* part :
       {"1 track: ", "1 attachment: ", "binary tag GYRO", "element C9", "stream 0's tags lens"}) {
    EXPECT_THAT(dropped, HasSubstr(part));
  }
}

TEST(IndexForFront, WidensOffsetsThatOutgrowFourBytes) {
  const auto movie_with = [](media::Box box) {
    for (const char* parent : {"stbl", "minf", "mdia", "trak", "moov"})
      box = {parent, media::serialize({box})};
    return box;
  };
  constexpr std::size_t kLate = 0xFFFFFFF0;
  EXPECT_EQ(encode::index_for_front(movie_with({"stco", words({0, 2, 48, 100})})),
            media::serialize({movie_with({"stco", words({0, 2, 48 + 64, 100 + 64})})}));
  EXPECT_EQ(encode::index_for_front(movie_with({"stco", words({0, 2, 48, kLate})})),
            media::serialize({movie_with({"co64", words({0, 2, 0, 48 + 72, 1, 72 - 16})})}));
}

}  // namespace
}  // namespace framepipe::test
