#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/file.h"
#include "decode/limits.h"
#include "decode/photo/colors.h"
#include "decode/photo/decoders.h"
#include "decode/photo/tiff_file.h"
#include "decode/photo/tiff_samples.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

/// What the two ways of reading a TIFF share.
class TiffDecoder : public PhotoDecoder {
 protected:
  explicit TiffDecoder(std::unique_ptr<TiffFile> file) : file_(std::move(file)) {
    const auto side = [&](std::uint32_t tag) {
      return static_cast<int>(std::min<std::uint32_t>(file_->tag<std::uint32_t>(tag), INT32_MAX));
    };
    FrameFormat& format = info().format;
    format = {.width = side(TIFFTAG_IMAGEWIDTH),
              .height = side(TIFFTAG_IMAGELENGTH),
              .model = ColorModel::kRgb,
              .color = kRgbColors};
    check_frame_size(format.width, format.height);
    const auto compression = file_->tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(compression) == 0)
      throw Error(fmt::format("this libtiff cannot read its compression, number {}", compression));

    TIFF* tiff = file_->get();
    const std::uint64_t bytes = is_tiled() ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (bytes == 0 || format.width == 0 || format.height == 0) fail();
    if (bytes > INT32_MAX) throw Error("its strips or tiles take more than 2 GiB each");
    info().working_bytes = block_bytes_ = bytes;
    file_->describe(info());
  }

  TiffFile& file() const { return *file_; }
  bool is_tiled() const { return TIFFIsTiled(file_->get()) != 0; }

  /// Of one strip or tile, once decoded.
  std::size_t block_bytes() const { return block_bytes_; }

  /// Call once the samples are read.
  void note_bad_data() {
    info().note_damage(file_->complaint());
    if (info().damage.empty() && file_->fails_checksum())
      info().note_damage("part of it fails its checksum");
  }

  [[noreturn]] void fail() const {
    throw Error(explain_failure(file_->complaint(), "it cannot be decoded"));
  }

 private:
  std::unique_ptr<TiffFile> file_;
  std::size_t block_bytes_ = 0;
};

/// For YCbCr and LogLuv, which libtiff itself turns into 8-bit RGB.
class RenderedTiffDecoder final : public TiffDecoder {
 public:
  RenderedTiffDecoder(std::unique_ptr<TiffFile> opened, int photometric)
      : TiffDecoder(std::move(opened)) {
    std::array<char, 1024> refusal{};
    if (TIFFRGBAImageBegin(&image_, file().get(), 0, refusal.data()) == 0)
      throw Error(explain_failure(refusal.data(), "its colours cannot be converted"));
    owner_.reset(&image_);
    image_.req_orientation = image_.orientation;  // as stored
    info().working_bytes += sizeof(std::uint32_t) * image_.width * image_.height;
    if (photometric != PHOTOMETRIC_YCBCR)
      info().changes.emplace_back("its LogLuv samples are clipped at 1, and rounded to 8 bits");
  }

  void decode(const Batch& target) override {
    std::vector<std::uint32_t> pixels(std::size_t{image_.width} * image_.height);
    file().begin_decoding();
    if (TIFFRGBAImageGet(&image_, pixels.data(), image_.width, image_.height) == 0) fail();
    note_bad_data();
    for (int plane = 0; plane < 3; ++plane) {
      for (int y = 0; y < target.format.height; ++y) {
        const std::uint32_t* row = pixels.data() + std::size_t{image_.width} * y;
        std::transform(row, row + image_.width, target.planes[plane].row<std::uint8_t>(0, y),
                       [&](std::uint32_t pixel) { return pixel >> (8 * plane); });
      }
    }
  }

 private:
  TIFFRGBAImage image_{};
  std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> owner_{nullptr, TIFFRGBAImageEnd};
};

/// For all others. It puts each stored band in a plane, and then makes grey or RGB of them in
/// place.
class BandedTiffDecoder final : public TiffDecoder {
 public:
  BandedTiffDecoder(std::unique_ptr<TiffFile> opened, int photometric)
      : TiffDecoder(std::move(opened)),
        photometric_(photometric),
        bands_(file().tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        samples_(file().tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
                 file().tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
        alpha_samples_(samples_) {
    FrameFormat& format = info().format;
    format.depth = samples_.bits() > 8 ? 16 : 8;
    choose_colors();
    if (bands_ < color_bands_)
      throw Error(fmt::format("it has {} of the {} bands of its colours", bands_, color_bands_));
    choose_alpha();
    // These depths have pixel formats of their own, so their values can stay.
    const int bits = samples_.bits();
    if ((bits == 10 || bits == 12 || bits == 14) && samples_.is_plain() && !format.has_alpha &&
        palette_[0].empty()) {
      format.depth = bits;
    }
    if (photometric_ == PHOTOMETRIC_SEPARATED)
      info().working_bytes += stacked_bytes(format.plane_shape(0), 1);
  }

  void decode(const Batch& target) override {
    const FrameFormat& format = target.format;
    const unsigned max = format.max_value();
    const bool has_black = photometric_ == PHOTOMETRIC_SEPARATED;
    std::vector<std::byte> black(has_black ? stacked_bytes(format.plane_shape(0), 1) : 0);
    std::vector<Band> bands;
    bands.reserve(color_bands_ + 1);
    for (int band = 0; band < color_bands_; ++band) {
      bands.push_back(
          {band, band < 3 ? target.planes[band] : stack_at(black.data(), format.plane_shape(0), 1),
           palette_[0].empty() ? max : (1U << samples_.bits()) - 1, &samples_});
    }
    if (format.has_alpha)
      bands.push_back({alpha_band_, target.planes[format.color_planes()], max, &alpha_samples_});

    read_blocks(bands);
    if (const std::optional<std::string> change = samples_.change())
      info().changes.push_back(*change);
    if (format.depth == 8) {
      convert_colors<std::uint8_t>(bands, target);
    } else {
      convert_colors<std::uint16_t>(bands, target);
    }
  }

 private:
  struct Band {
    int index = 0;
    Plane plane;
    unsigned max = 0;
    TiffSamples* samples = nullptr;
  };

  void choose_colors() {
    switch (photometric_) {
      case PHOTOMETRIC_MINISWHITE:
      case PHOTOMETRIC_MINISBLACK:
      case PHOTOMETRIC_MASK:
        info().format.model = ColorModel::kGray;
        info().format.color = {.full_range = true};
        return;
      case PHOTOMETRIC_PALETTE:
        return read_palette();
      case PHOTOMETRIC_RGB:
        color_bands_ = 3;
        return;
      case PHOTOMETRIC_SEPARATED:
        if (file().tag<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK)
          throw Error("its inks are not CMYK");
        color_bands_ = 4;
        info().changes.emplace_back(kCmykIsConverted);
        return;
      case PHOTOMETRIC_CIELAB:
      case PHOTOMETRIC_ICCLAB:
        if (!samples_.is_plain() || samples_.bits() % 8 != 0)
          throw Error("its L*a*b* samples are not integers of 8 or 16 bits");
        color_bands_ = 3;
        info().changes.emplace_back("its L*a*b* is converted to sRGB, which has fewer colours");
        return;
      default:
        throw Error(fmt::format("its colours are not supported (PhotometricInterpretation {})",
                                photometric_));
    }
  }

  void read_palette() {
    const std::uint16_t* red = nullptr;
    const std::uint16_t* green = nullptr;
    const std::uint16_t* blue = nullptr;
    if (!samples_.is_plain() ||
        TIFFGetField(file().get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
      throw Error("its palette cannot be read");
    const std::size_t size = std::size_t{1} << samples_.bits();
    palette_ = {std::vector(red, red + size), std::vector(green, green + size),
                std::vector(blue, blue + size)};
    const auto all = [&](const auto& holds) {
      return std::all_of(palette_.begin(), palette_.end(), [&](const auto& part) {
        return std::all_of(part.begin(), part.end(), holds);
      });
    };
    // Programs put 8-bit colours in the low byte, in the high byte, or in both.
    const bool is_low = all([](unsigned value) { return value <= 0xFF; });
    const bool is_high = all([](unsigned value) { return value % 256 == 0 || value % 257 == 0; });
    FrameFormat& format = info().format;
    if (!is_low && !is_high) {
      format.depth = 16;
      return;
    }
    for (std::vector<std::uint16_t>& part : palette_) {
      for (std::uint16_t& value : part)
        value = stretched(is_low ? value : value >> 8U, 0xFF, format.max_value());
    }
  }

  void choose_alpha() {
    const std::span extras = file().list<std::uint16_t, std::uint16_t>(TIFFTAG_EXTRASAMPLES);
    const auto alpha = std::find_if(extras.begin(), extras.end(), [](std::uint16_t kind) {
      return kind != EXTRASAMPLE_UNSPECIFIED;
    });
    if (alpha != extras.end()) {
      alpha_band_ = bands_ - static_cast<int>(extras.end() - alpha);
      is_premultiplied_ = *alpha == EXTRASAMPLE_ASSOCALPHA;
    } else if (!file().explains_extra_samples() && bands_ == color_bands_ + 1) {
      alpha_band_ = color_bands_;  // as FFmpeg and OpenCV write it
    }
    info().format.has_alpha = alpha_band_ >= color_bands_;
    if (const int unread = bands_ - color_bands_ - (info().format.has_alpha ? 1 : 0); unread > 0) {
      info().note_unread(fmt::format("{} of the TIFF's {} bands", unread, bands_),
                         "a frame holds only grey or colour, and alpha");
    }
  }

  /// A block is a strip or a tile, of one band or of all.
  void read_blocks(const std::vector<Band>& bands) {
    const std::int64_t width = info().format.width;
    const std::int64_t height = info().format.height;
    const std::int64_t block_width = file().tag<std::uint32_t>(TIFFTAG_TILEWIDTH, width);
    const std::int64_t block_height =
        file().tag<std::uint32_t>(is_tiled() ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height);
    const bool is_planar = file().tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::size_t step = is_planar ? 1 : bands_;
    const auto row_bytes = ceil_div<std::size_t>(block_width * step * samples_.bits(), 8);
    if (row_bytes == 0 || block_height == 0 ||
        block_bytes() / row_bytes < static_cast<std::size_t>(std::min(block_height, height))) {
      fail();
    }

    file().begin_decoding();
    std::vector<std::uint8_t> block(block_bytes());
    bool has_read_any = false;
    for (std::int64_t top = 0; top < height; top += block_height) {
      for (std::int64_t left = 0; left < width; left += block_width) {
        for (const Band& band : bands) {
          if (is_planar || band.index == 0)
            has_read_any |= read_block(left, top, is_planar ? band.index : 0, block);
          TiffSamples::Run run{block.data(), is_planar ? 0 : static_cast<std::size_t>(band.index),
                               step, static_cast<int>(std::min(block_width, width - left))};
          for (int y = top; y < std::min(top + block_height, height); ++y, run.row += row_bytes)
            band.samples->convert(run, band.plane, left, y, band.max);
        }
      }
    }
    if (!has_read_any) fail();
    note_bad_data();
  }

  /// What cannot be read is left as zeros. False if that is all of it.
  bool read_block(std::uint32_t x, std::uint32_t y, int band, std::vector<std::uint8_t>& block) {
    TIFF* tiff = file().get();
    const std::uint32_t index =
        is_tiled() ? TIFFComputeTile(tiff, x, y, 0, band) : TIFFComputeStrip(tiff, y, band);
    std::fill(block.begin(), block.end(), 0);
    if (TIFFGetStrileOffset(tiff, index) == 0 && TIFFGetStrileByteCount(tiff, index) == 0) {
      if (!std::exchange(is_sparse_, true))
        info().changes.emplace_back("it leaves parts of its picture out, and they are taken as 0");
      return false;
    }
    const auto read = is_tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(tiff, index, block.data(), std::ssize(block)) > 0) return true;
    info().note_damage(explain_failure(file().complaint(), "part of it cannot be decoded"));
    return std::any_of(block.begin(), block.end(), [](std::uint8_t byte) { return byte != 0; });
  }

  template <typename T>
  void convert_colors(const std::vector<Band>& bands, const Batch& target) const {
    const bool is_as_stored =
        photometric_ == PHOTOMETRIC_MINISBLACK || photometric_ == PHOTOMETRIC_RGB;
    if (is_as_stored && !is_premultiplied_) return;
    const FrameFormat& format = target.format;
    const unsigned max = format.max_value();
    const bool divides = is_premultiplied_ && format.has_alpha && palette_[0].empty();
    for (int y = 0; y < format.height; ++y) {
      for (int x = 0; x < format.width; ++x) {
        const unsigned alpha = divides ? bands.back().plane.row<T>(0, y)[x] : 0;
        std::array<unsigned, 4> stored{};
        for (int band = 0; band < color_bands_; ++band) {
          stored[band] = bands[band].plane.row<T>(0, y)[x];
          if (alpha != 0) stored[band] = std::min(stretched(stored[band], alpha, max), max);
        }
        const std::array<unsigned, 3> color = color_of(stored, max);
        for (int plane = 0; plane < format.color_planes(); ++plane)
          target.planes[plane].row<T>(0, y)[x] = color[plane];
      }
    }
  }

  std::array<unsigned, 3> color_of(const std::array<unsigned, 4>& stored, unsigned max) const {
    const auto [first, second, third, black] = stored;
    switch (photometric_) {
      case PHOTOMETRIC_MINISWHITE:
        return {max - first};
      case PHOTOMETRIC_PALETTE:
        return {palette_[0][first], palette_[1][first], palette_[2][first]};
      case PHOTOMETRIC_SEPARATED:
        return {light_under(first, black, max), light_under(second, black, max),
                light_under(third, black, max)};
      case PHOTOMETRIC_CIELAB:
      case PHOTOMETRIC_ICCLAB:
        return color_of_lab(stored, max);
      default:
        return {first, second, third};
    }
  }

  /// CIE's a* and b* are signed. The ICC's have half their range added, and its 16-bit L* ends at
  /// 0xFF00.
  std::array<unsigned, 3> color_of_lab(const std::array<unsigned, 4>& stored, unsigned max) const {
    const bool is_icc = photometric_ == PHOTOMETRIC_ICCLAB;
    const unsigned half = (max + 1) / 2;
    const auto axis = [&](unsigned value) {
      return 128.0 * (is_icc ? value : value ^ half) / half - 128;
    };
    const double white = is_icc && max > 0xFF ? 0xFF00 : max;
    const std::array rgb = srgb_of_lab(100 * stored[0] / white, axis(stored[1]), axis(stored[2]));
    std::array<unsigned, 3> color{};
    std::transform(rgb.begin(), rgb.end(), color.begin(),
                   [&](double level) { return std::lround(level * max); });
    return color;
  }

  int photometric_;
  int bands_;
  TiffSamples samples_;
  TiffSamples alpha_samples_;  ///< apart, as their range says nothing of the picture's
  int color_bands_ = 1;
  int alpha_band_ = -1;
  bool is_premultiplied_ = false;
  bool is_sparse_ = false;
  std::array<std::vector<std::uint16_t>, 3> palette_;
};

/// Null for a camera's raw picture.
std::unique_ptr<PhotoDecoder> open_with_libtiff(TiffFile::Reader read, std::uint64_t size) {
  auto file = std::make_unique<TiffFile>(std::move(read), size);
  const bool has_color = file->tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3;
  const int photometric = file->tag<std::uint16_t>(
      TIFFTAG_PHOTOMETRIC, has_color ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  if (file->is_camera_raw() || photometric == PHOTOMETRIC_CFA) return nullptr;
  if (photometric == PHOTOMETRIC_YCBCR || photometric == PHOTOMETRIC_LOGL ||
      photometric == PHOTOMETRIC_LOGLUV) {
    return std::make_unique<RenderedTiffDecoder>(std::move(file), photometric);
  }
  return std::make_unique<BandedTiffDecoder>(std::move(file), photometric);
}

}  // namespace

bool is_tiff(std::string_view file) {
  using namespace std::string_view_literals;
  const std::string_view start = file.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

std::unique_ptr<PhotoDecoder> open_tiff(const AVPacket& file) {
  const auto read = [&file](std::uint64_t offset, std::span<char> bytes) {
    std::copy_n(file.data + offset, bytes.size(), reinterpret_cast<std::uint8_t*>(bytes.data()));
  };
  if (auto decoder = open_with_libtiff(read, file.size)) return decoder;
  auto decoder = open_with_ffmpeg(file, AV_CODEC_ID_TIFF);
  TiffFile(read, file.size).describe(decoder->info());
  decoder->info().changes.emplace_back("it is a camera's raw picture, and is not colour-corrected");
  return decoder;
}

std::optional<FrameFormat> glance_at_tiff(const std::filesystem::path& path) {
  const InputFile file(path);
  const auto read = [&](std::uint64_t offset, std::span<char> bytes) {
    file.read(offset, bytes.size()).copy(bytes.data(), bytes.size());
  };
  const auto decoder =
      open_with_libtiff(read, checked_file_size(path, std::numeric_limits<std::size_t>::max()));
  return decoder ? std::optional(decoder->info().format) : std::nullopt;
}

}  // namespace framepipe::decode
