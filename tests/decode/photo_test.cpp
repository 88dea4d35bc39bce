// JPEG's kinds, damaged photos, and sequences whose images differ.

#include <cstdio>  // before jpeglib.h, which uses FILE and includes nothing
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/cpu_device.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Photo : public ClipTest {
 protected:
  static constexpr int kWidth = 35;
  static constexpr int kHeight = 19;

  /// A picture of one colour, which JPEG codes with no loss.
  std::filesystem::path flat_jpeg(
      J_COLOR_SPACE colors, const std::vector<JSAMPLE>& pixel,
      const std::function<void(jpeg_compress_struct&)>& change = {}) const {
    jpeg_error_mgr messages{};
    jpeg_compress_struct jpeg{};
    jpeg.err = jpeg_std_error(&messages);
    jpeg_create_compress(&jpeg);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = kWidth;
    jpeg.image_height = kHeight;
    jpeg.input_components = static_cast<int>(pixel.size());
    jpeg.in_color_space = colors;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, colors);
    jpeg_set_quality(&jpeg, 100, TRUE);
    if (change) change(jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    std::vector<JSAMPLE> samples;
    for (int x = 0; x < kWidth; ++x) samples.insert(samples.end(), pixel.begin(), pixel.end());
    for (JSAMPROW row = samples.data(); jpeg.next_scanline < jpeg.image_height;)
      jpeg_write_scanlines(&jpeg, &row, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    write_file(folder / "flat.jpg", {reinterpret_cast<const char*>(bytes), size});
    std::free(bytes);
    return folder / "flat.jpg";
  }

  /// The samples of a healthy photo, less those that repeat the one before.
  static std::vector<int> levels_in(const std::filesystem::path& path) {
    EXPECT_EQ(read_input(path).damage, std::nullopt);
    std::vector<int> samples = samples_in(path);
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
    return samples;
  }
};

TEST_F(Photo, AJpegKeepsItsSamplesHoweverItIsCoded) {
  struct Sampling {
    int across;
    int down;
    const char* format;
  };
  for (const Sampling& each : {Sampling{1, 1, "yuv444p"},
                               {2, 1, "yuv422p"},
                               {2, 2, "yuv420p"},
                               {1, 2, "yuv440p"},
                               {4, 1, "yuv411p"},
                               {3, 1, "yuv444p"}}) {
    for (const bool is_progressive : {false, true}) {
      SCOPED_TRACE(fmt::format("{}x{} {}", each.across, each.down, is_progressive));
      const auto path = flat_jpeg(JCS_YCbCr, {90, 40, 210}, [&](jpeg_compress_struct& jpeg) {
        jpeg.comp_info[0].h_samp_factor = each.across;
        jpeg.comp_info[0].v_samp_factor = each.down;
        jpeg.restart_in_rows = 1;
        if (is_progressive) jpeg_simple_progression(&jpeg);
      });
      EXPECT_THAT(levels_in(path), ElementsAre(90, 40, 210));
      EXPECT_EQ(read_input(path).recording.format.pixel_format_name(), each.format);
      EXPECT_EQ(kernels_take(read_file(path), *open_cpu_device(1)),
                !is_progressive && each.across != 3);
    }
  }
}

TEST_F(Photo, AJpegMayBeGreyRgbOrCmyk) {
  EXPECT_THAT(levels_in(flat_jpeg(JCS_GRAYSCALE, {77})), ElementsAre(77));
  const auto rgb = flat_jpeg(JCS_RGB, {200, 40, 10});
  EXPECT_THAT(levels_in(rgb), ElementsAre(200, 40, 10));
  EXPECT_EQ(read_input(rgb).recording.format.model, ColorModel::kRgb);
  // As Adobe has it, 255 is no ink.
  const auto cmyk = flat_jpeg(JCS_CMYK, {255, 0, 100, 51});
  EXPECT_THAT(levels_in(cmyk), ElementsAre(51, 0, 20));
  EXPECT_THAT(read_input(cmyk).log, HasSubstr("CMYK"));
}

TEST_F(Photo, AJpegWithAZeroedStretchOrNoEndIsDamaged) {
  const auto path = make_clip("a.jpg", 1, "-vf noise=alls=30 -q:v 2", "320x180");
  const std::string whole = read_file(path);
  for (std::size_t at = 4096; at <= 12'288; at += 1024) {
    write_file(path, std::string(whole).replace(at, 4096, 4096, '\0'));
    const Reading reading = read_input(path);
    EXPECT_EQ(reading.frames.size(), 1) << at;
    EXPECT_NE(reading.damage, std::nullopt) << at;
  }
  write_file(path, whole.substr(0, whole.size() / 2));
  EXPECT_THAT(read_input(path).damage.value_or(""), HasSubstr("cut short"));
  // Some cameras pad their scans, and their files.
  write_file(path, std::string(whole).insert(whole.size() - 2, 30, '\0').append(99, '\0'));
  EXPECT_EQ(read_input(path).damage, std::nullopt);
}

TEST_F(Photo, OnlyZerosThatAPictureCannotGiveAreDamage) {
  // With tables made for it, a flat grey picture is coded as nothing but zeros.
  const auto path = flat_jpeg(JCS_GRAYSCALE, {128}, [](jpeg_compress_struct& jpeg) {
    jpeg.image_height = 4096;
    jpeg.optimize_coding = TRUE;
  });
  ASSERT_THAT(read_file(path), HasSubstr(std::string(600, '\0')));
  EXPECT_THAT(levels_in(path), ElementsAre(128));

  // With the usual tables, a block of zeros takes 191 bits and a flat one 6. So these are the data
  // of as many blocks as the picture has, and libjpeg has no complaint.
  std::string bytes = read_file(
      flat_jpeg(JCS_GRAYSCALE, {128}, [](jpeg_compress_struct& jpeg) { jpeg.image_height = 32; }));
  const std::size_t scan = bytes.find("\xFF\xDA") + 10;
  write_file(path, bytes.replace(scan, 16 * 6 / 8, 16 * 191 / 8, '\0'));
  EXPECT_EQ(read_input(path).damage, "a stretch of its data is zeroed near frame 0");
}

TEST_F(Photo, APngThatFailsItsChecksumIsDamaged) {
  const auto path = make_clip("a.png", 1, "");
  std::string bytes = read_file(path);
  bytes[bytes.rfind("IEND") - 5] ^= 1;
  write_file(path, bytes);
  EXPECT_THAT(read_input(path).damage.value_or(""), HasSubstr("IDAT chunk fails its checksum"));
}

TEST_F(Photo, ASequenceHoldsTheColourAndDepthOfEveryImage) {
  write_file(folder / "grey.pgm", "P2\n2 1\n255\n90 255\n");
  write_file(folder / "red.ppm", "P3\n2 1\n65535\n65535 0 0 1 2 3\n");
  ffmpeg({"-i", folder / "grey.pgm", folder / "1.png"});
  ffmpeg({"-i", folder / "red.ppm", folder / "2.png"});
  constexpr int kGrey = 90 * 257;
  EXPECT_THAT(samples_in(folder / "%d.png"), ElementsAre(kGrey, 65535, kGrey, 65535, kGrey, 65535));
  EXPECT_THAT(samples_in(folder / "%d.png", 1), ElementsAre(65535, 1, 0, 2, 0, 3));
  EXPECT_EQ(read_input(folder / "%d.png").log, "");
}

TEST_F(Photo, EachImageOfASequenceIsTurnedByItsOwnOrientation) {
  const auto path = make_clip("plain.jpg", 1, "-pix_fmt yuvj444p", "16x16");
  const std::string plain = read_file(path);
  const std::vector<int> stored = samples_in(path);
  // What a frame that is stored with EXIF's code shows, by that standard's table.
  const auto shown = [](const std::vector<int>& samples, int code) {
    std::vector<int> upright(samples.size());
    for (std::size_t at = 0; at < samples.size(); ++at) {
      std::size_t x = at % 16;
      std::size_t y = at / 16 % 16;
      if (code >= 5) std::swap(x, y);
      if (code == 2 || code == 3 || code == 7 || code == 8) x = 15 - x;
      if (code == 3 || code == 4 || code == 6 || code == 7) y = 15 - y;
      upright[at] = samples[at / 256 * 256 + y * 16 + x];
    }
    return upright;
  };
  const auto save = [&](int number, int code) {
    const std::string exif = "\xFF\xE1\0\x22"s +
                             "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s +
                             static_cast<char>(code) + std::string(6, '\0');
    write_file(folder / fmt::format("{}.jpg", number), std::string(plain).insert(2, exif));
  };
  for (int code = 1; code <= 8; ++code) save(code, code);
  for (const int first : {1, 5, 6}) {
    save(0, first);
    for (int code = 1; code <= 8; ++code) {
      ASSERT_EQ(shown(samples_in(folder / "%d.jpg", code), first), shown(stored, code))
          << code << " after " << first;
    }
  }
}

}  // namespace
}  // namespace framepipe::test
