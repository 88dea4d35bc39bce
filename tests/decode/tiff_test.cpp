// TIFF's layouts and sample formats. Each is converted faithfully, named, or refused.

#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>

#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct TiffKind {
  int width = 37;
  int height = 21;
  int bands = 1;
  int bits = 8;
  int sample_format = SAMPLEFORMAT_UINT;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int compression = COMPRESSION_NONE;
  bool is_tiled = false;
  bool is_planar = false;
  const char* mode = "wl";  ///< `b` for big-endian, and `8` for BigTIFF
  std::function<void(TIFF*)> add_tags;
};

class Tiff : public ClipTest {
 protected:
  using Sample = std::function<std::uint64_t(int x, int y, int band)>;
  static constexpr int kBlockSide = 16;

  void write(const TiffKind& kind, const Sample& sample) const {
    const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), kind.mode), TIFFClose);
    TIFF* tiff = file.get();
    for (const auto& [tag, value] :
         {std::pair(TIFFTAG_IMAGEWIDTH, kind.width),
          {TIFFTAG_IMAGELENGTH, kind.height},
          {TIFFTAG_SAMPLESPERPIXEL, kind.bands},
          {TIFFTAG_BITSPERSAMPLE, kind.bits},
          {TIFFTAG_SAMPLEFORMAT, kind.sample_format},
          {TIFFTAG_PHOTOMETRIC, kind.photometric},
          {TIFFTAG_COMPRESSION, kind.compression},
          {TIFFTAG_PLANARCONFIG, kind.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
          {kind.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kBlockSide}}) {
      TIFFSetField(tiff, tag, value);
    }
    if (kind.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kBlockSide);
    if (kind.add_tags) kind.add_tags(tiff);

    const auto write_block = kind.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    std::uint32_t number = 0;
    for (int plane = 0; plane < (kind.is_planar ? kind.bands : 1); ++plane) {
      for (int top = 0; top < kind.height; top += kBlockSide) {
        for (int left = 0; left < (kind.is_tiled ? kind.width : 1); left += kBlockSide) {
          std::string block = block_at(left, top, plane, kind, sample);
          ASSERT_GT(write_block(tiff, number++, block.data(), std::ssize(block)), 0);
        }
      }
    }
  }

  /// One row, in which each pixel has a sample for each band.
  void write_row(TiffKind kind, const std::vector<std::uint64_t>& samples) const {
    kind.width = static_cast<int>(samples.size()) / kind.bands;
    kind.height = 1;
    write(kind, [&](int x, int /*y*/, int band) { return samples[x * kind.bands + band]; });
  }

  static std::vector<int> planes_of(const TiffKind& kind, const Sample& sample) {
    std::vector<int> samples;
    for (int band = 0; band < kind.bands; ++band) {
      for (int y = 0; y < kind.height; ++y)
        for (int x = 0; x < kind.width; ++x) samples.push_back(sample(x, y, band));
    }
    return samples;
  }

  static std::function<void(TIFF*)> extra_samples(const std::vector<std::uint16_t>& kinds) {
    return [kinds](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(kinds.size()), kinds.data());
    };
  }

  const std::filesystem::path path = folder / "a.tif";

 private:
  static std::string block_at(int left, int top, int plane, const TiffKind& kind,
                              const Sample& sample) {
    const int step = kind.is_planar ? 1 : kind.bands;
    const int count = (kind.is_tiled ? kBlockSide : kind.width) * step;
    const int rows = kind.is_tiled ? kBlockSide : std::min(kBlockSide, kind.height - top);
    std::string block;
    for (int y = top; y < top + rows; ++y) {
      std::string row(ceil_div(count * kind.bits, 8), '\0');
      for (int index = 0; index < count; ++index) {
        const std::uint64_t value = sample(left + index / step, y, plane + index % step);
        if (kind.bits % 8 == 0) {
          std::memcpy(&row[index * kind.bits / 8], &value, kind.bits / 8);
          continue;
        }
        for (int bit = 0, at = index * kind.bits; bit < kind.bits; ++bit, ++at)
          row[at / 8] |= (value >> (kind.bits - 1 - bit) & 1) << (7 - at % 8);
      }
      block += row;
    }
    return block;
  }
};

TEST_F(Tiff, EveryLayoutGivesTheSameSamples) {
  for (const int bits : {8, 12, 16}) {
    const Sample sample = [&](int x, int y, int band) {
      return (x * 7919 + y * 104729 + band * 611) % (1 << bits);
    };
    for (const int compression :
         {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
      for (int layout = 0; layout < 8; ++layout) {
        SCOPED_TRACE(fmt::format("{} bits, compression {}, layout {}", bits, compression, layout));
        const TiffKind kind{.bands = 3,
                            .bits = bits,
                            .photometric = PHOTOMETRIC_RGB,
                            .compression = compression,
                            .is_tiled = (layout & 1) != 0,
                            .is_planar = (layout & 2) != 0,
                            .mode = (layout & 4) != 0 ? "wb8" : "wl"};
        write(kind, sample);
        ASSERT_EQ(samples_in(path), planes_of(kind, sample));
        const Reading reading = read_input(path);
        ASSERT_EQ(reading.recording.format.depth, bits);
        ASSERT_EQ(reading.log + reading.damage.value_or(""), "");
        ASSERT_TRUE(reading.recording.unread.empty());
      }
    }
  }
}

TEST_F(Tiff, JpegCompressionKeepsTheColours) {
  const Sample sample = [](int /*x*/, int /*y*/, int band) { return 200 - 80 * band; };
  for (const int photometric : {PHOTOMETRIC_RGB, PHOTOMETRIC_YCBCR}) {
    for (const bool is_tiled : {false, true}) {
      const TiffKind kind{.bands = 3,
                          .photometric = photometric,
                          .compression = COMPRESSION_JPEG,
                          .is_tiled = is_tiled,
                          .add_tags = [](TIFF* tiff) {
                            TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, 100);
                            TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
                          }};
      write(kind, sample);
      const std::vector<int> wanted = planes_of(kind, sample);
      const std::vector<int> found = samples_in(path);
      ASSERT_EQ(found.size(), wanted.size());
      // YCbCr rounds each way.
      for (std::size_t at = 0; at < found.size(); ++at) ASSERT_NEAR(found[at], wanted[at], 1);
      EXPECT_EQ(read_input(path).damage, std::nullopt);
    }
  }
}

TEST_F(Tiff, FewBitsAreStretchedAndWhiteMayBeZero) {
  write_row({.bits = 1}, {0, 1, 1});
  EXPECT_THAT(samples_in(path), ElementsAre(0, 255, 255));
  write_row({.bits = 4, .photometric = PHOTOMETRIC_MINISWHITE}, {0, 5, 15});
  EXPECT_THAT(samples_in(path), ElementsAre(255, 170, 0));
}

TEST_F(Tiff, APaletteIsLookedUp) {
  const auto add_palette = [](TIFF* tiff) {
    const std::array<std::uint16_t, 6> colors{0x0101, 0x0202, 0x0303, 0x0404, 0x0505, 0xFFFF};
    TIFFSetField(tiff, TIFFTAG_COLORMAP, colors.data(), &colors[2], &colors[4]);
  };
  write_row({.bits = 1, .photometric = PHOTOMETRIC_PALETTE, .add_tags = add_palette}, {1, 0});
  EXPECT_THAT(samples_in(path), ElementsAre(2, 1, 4, 3, 255, 5));
}

TEST_F(Tiff, OtherNumbersAreScaledWithAWarning) {
  write_row({.bits = 16, .sample_format = SAMPLEFORMAT_INT}, {0x8000, 0xFFFF, 0, 0x7FFF});
  EXPECT_THAT(samples_in(path), ElementsAre(0, 32767, 32768, 65535));
  EXPECT_THAT(read_input(path).log, HasSubstr("from -32768 to 32767 become 0 to 65535"));
  write_row({.bits = 32}, {0, 0x1234'1234, 0xFFFF'FFFF});
  EXPECT_THAT(samples_in(path), ElementsAre(0, 0x1234, 0xFFFF));

  const auto single = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  write_row({.bits = 32, .sample_format = SAMPLEFORMAT_IEEEFP},
            {single(0.25F), single(1), single(-3), single(NAN)});
  EXPECT_THAT(samples_in(path), ElementsAre(16384, 65535, 0, 0));
  EXPECT_THAT(read_input(path).log, AllOf(HasSubstr("clipped"), HasSubstr("not numbers")));
  write_row({.bits = 16, .sample_format = SAMPLEFORMAT_IEEEFP}, {0x3400, 0x3C00});
  EXPECT_THAT(samples_in(path), ElementsAre(16384, 65535));
  write_row({.bits = 64, .sample_format = SAMPLEFORMAT_IEEEFP},
            {std::bit_cast<std::uint64_t>(0.25), 0});
  EXPECT_THAT(samples_in(path), ElementsAre(16384, 0));
}

TEST_F(Tiff, WhatWouldBeBlankOrIsNoPictureIsRefused) {
  write_row({.bits = 32, .sample_format = SAMPLEFORMAT_IEEEFP},
            {std::bit_cast<std::uint32_t>(18.5F), std::bit_cast<std::uint32_t>(31.0F)});
  EXPECT_THAT(error_of_reading(path), HasSubstr("run from 18.5 to 31"));
  write_row({.bits = 32, .sample_format = SAMPLEFORMAT_IEEEFP},
            {std::bit_cast<std::uint32_t>(-9999.0F), 0, std::bit_cast<std::uint32_t>(31.0F)});
  EXPECT_THAT(error_of_reading(path), HasSubstr("run from -9999 to 31"));
  write_row({.bits = 32}, {7, 4000});
  EXPECT_THAT(error_of_reading(path), HasSubstr("would be blank"));
  write_row({.bits = 64, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP}, {0, 1});
  EXPECT_THAT(error_of_reading(path), HasSubstr("complex numbers"));
  write_row({.bands = 3, .photometric = PHOTOMETRIC_ITULAB}, {1, 2, 3});
  EXPECT_THAT(error_of_reading(path), HasSubstr("PhotometricInterpretation 10"));
}

TEST_F(Tiff, InksAndLabBecomeRgbWithAWarning) {
  write_row({.bands = 4, .photometric = PHOTOMETRIC_SEPARATED}, {255, 0, 51, 0, 0, 0, 0, 204});
  EXPECT_THAT(samples_in(path), ElementsAre(0, 51, 255, 51, 204, 51));
  EXPECT_THAT(read_input(path).log, HasSubstr("CMYK"));
  // White, sRGB's middle grey at L* 53.3, and a red that is a little beyond sRGB's.
  write_row({.bands = 3, .photometric = PHOTOMETRIC_CIELAB}, {255, 0, 0, 136, 0, 0, 138, 83, 72});
  EXPECT_THAT(samples_in(path), ElementsAre(255, 127, 255, 255, 127, 0, 255, 127, 0));
  EXPECT_THAT(read_input(path).log, HasSubstr("L*a*b*"));
}

TEST_F(Tiff, AlphaIsStraightAndFurtherBandsAreNamed) {
  write_row({.bands = 2, .add_tags = extra_samples({EXTRASAMPLE_ASSOCALPHA})}, {20, 51, 9, 255});
  EXPECT_THAT(samples_in(path), ElementsAre(100, 9, 51, 255));
  write_row({.bands = 4,
             .add_tags = extra_samples(
                 {EXTRASAMPLE_UNSPECIFIED, EXTRASAMPLE_UNASSALPHA, EXTRASAMPLE_UNSPECIFIED})},
            {20, 1, 51, 2});
  EXPECT_THAT(samples_in(path), ElementsAre(20, 51));
  EXPECT_EQ(read_input(path).recording.unread.at(0).what, "2 of the TIFF's 4 bands");
}

TEST_F(Tiff, BadDataIsDamage) {
  for (const int compression : {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG}) {
    write({.compression = compression}, [](int x, int y, int /*band*/) { return x * x * y % 256; });
    write_file(path, read_file(path).replace(60, 60, 60, '\xFF'));
    const Reading reading = read_input(path);
    EXPECT_EQ(reading.frames.size(), 1) << compression;
    EXPECT_NE(reading.damage, std::nullopt) << compression;
  }
}

TEST_F(Tiff, DeflatesChecksumIsTestedEvenIfThereAreBytesToSpare) {
  TiffKind kind{.height = 9, .compression = COMPRESSION_ADOBE_DEFLATE};
  kind.add_tags = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 0); };
  write(kind, [](int /*x*/, int /*y*/, int /*band*/) { return 'a'; });
  std::string bytes = read_file(path);
  const std::string height("\1\1\3\0\1\0\0\0\x09", 9);
  bytes.at(bytes.find(height) + 8) = 8;
  write_file(path, bytes);
  EXPECT_EQ(read_input(path).damage, std::nullopt);
  write_file(path, bytes.replace(bytes.find("aaaa"), 1, "b"));
  EXPECT_NE(read_input(path).damage, std::nullopt);
}

}  // namespace
}  // namespace framepipe::test
