#include <cstdio>  // before jpeglib.h, which uses FILE and includes nothing
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/bytes.h"
#include "decode/limits.h"
#include "decode/photo/colors.h"
#include "decode/photo/decoders.h"
#include "framepipe/error.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

/// libjpeg's decoder on bytes in memory, with its messages sorted into errors, damage and the rest.
class Libjpeg {
 public:
  explicit Libjpeg(std::string_view picture) : picture_(picture) {
    state_.err = jpeg_std_error(&messages_);
    messages_.error_exit = on_error;
    messages_.emit_message = on_message;
    state_.client_data = this;
  }
  ~Libjpeg() { jpeg_destroy_decompress(&state_); }
  Libjpeg(const Libjpeg&) = delete;
  Libjpeg& operator=(const Libjpeg&) = delete;

  jpeg_decompress_struct* operator->() { return &state_; }
  jpeg_decompress_struct* get() { return &state_; }

  /// Returns false if libjpeg gives up. It does so by a long jump out of `calls`, which must
  /// therefore hold nothing that has a destructor.
  template <typename Calls>
  bool attempt(const Calls& calls) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): an exception cannot pass through C
    if (setjmp(escape_) != 0) return false;
    calls();
    return true;
  }

  bool read_header() {
    return attempt([this] {
      jpeg_create_decompress(&state_);
      jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(picture_.data()),
                   picture_.size());
      jpeg_read_header(&state_, TRUE);
    });
  }

  /// After the header, the first scan and all that follows it.
  std::string_view unread() const {
    return {reinterpret_cast<const char*>(state_.src->next_input_byte),
            state_.src->bytes_in_buffer};
  }

  /// The first error, or warning of bad data; empty if there was none.
  std::string_view complaint() const { return complaint_.data(); }

  [[noreturn]] void fail() const {
    if (messages_.msg_code == JERR_OUT_OF_MEMORY) throw OutOfMemory("libjpeg ran out of memory");
    throw Error(fmt::format("it cannot be decoded ({})", complaint()));
  }

 private:
  static Libjpeg& of(j_common_ptr state) { return *static_cast<Libjpeg*>(state->client_data); }

  static void complain(j_common_ptr state) {
    if (of(state).complaint().empty())
      state->err->format_message(state, of(state).complaint_.data());
  }

  [[noreturn]] static void on_error(j_common_ptr state) {
    complain(state);
    std::longjmp(of(state).escape_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  }

  static void on_message(j_common_ptr state, int level) {
    if (level < 0 && !of(state).warning_is_harmless()) complain(state);
  }

  bool warning_is_harmless() const {
    switch (messages_.msg_code) {
      case JWRN_JFIF_MAJOR:
      case JWRN_ADOBE_XFORM:
      case JWRN_NOT_SEQUENTIAL:  // phones leave zeros in fields that a baseline scan does not use
        return true;
      case JWRN_EXTRANEOUS_DATA:  // JpegFile judges the stray bytes of the header
        return state_.input_scan_number == 0 || skipped_only_padding(messages_.msg_parm.i[0]);
      default:
        return false;
    }
  }

  /// Bytes that are left over after a scan are often the only sign of damage, but some cameras pad
  /// their scans with zeros. If the zeros start before the scan ended, they have replaced data.
  bool skipped_only_padding(std::size_t skipped) const {
    constexpr std::size_t kReadAhead = 16;  // more than the entropy decoder holds
    const auto* marker_end = reinterpret_cast<const char*>(state_.src->next_input_byte);
    if (state_.src->bytes_in_buffer > picture_.size() ||
        marker_end + state_.src->bytes_in_buffer != picture_.data() + picture_.size()) {
      return false;  // it has run off the end
    }
    // libjpeg warns before it takes in the marker.
    const std::string_view before = picture_.substr(0, marker_end - picture_.data());
    const std::size_t zeros = before.size() - 1 - before.find_last_not_of('\0');
    return zeros >= skipped && zeros <= skipped + kReadAhead;
  }

  std::string_view picture_;
  jpeg_decompress_struct state_{};
  jpeg_error_mgr messages_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> complaint_{};
};

/// Zeros just before a marker are padding.
bool has_zeroed_stretch(std::string_view scan) {
  static constexpr std::array<char, 256> kZeros{};
  while (true) {
    scan = part_of(scan, scan.find(kZeros.data(), 0, kZeros.size()));
    scan = part_of(scan, scan.find_first_not_of('\0'));
    if (scan.empty()) return false;
    if (scan.front() != '\xFF' || byte_at(scan, 1) == 0) return true;
  }
}

class JpegDecoder final : public PhotoDecoder {
 public:
  explicit JpegDecoder(const JpegFile& file) : jpeg_(file.picture()) {
    constexpr int kMostScans = 500;  // each may be a pass over the whole picture
    const bool has_header = jpeg_.read_header();
    check_frame_size(jpeg_->image_width, jpeg_->image_height);
    if (!has_header) jpeg_.fail();
    scan_ = jpeg_.unread();
    if (file.scans() > kMostScans)
      throw Error(fmt::format("it has {} scans, and the limit is {}", file.scans(), kMostScans));

    FrameFormat& format = info().format;
    format = {.width = static_cast<int>(jpeg_->image_width),
              .height = static_cast<int>(jpeg_->image_height),
              .color = {.matrix = AVCOL_SPC_BT470BG,
                        .chroma_location = AVCHROMA_LOC_CENTER,
                        .full_range = !file.has_limited_range()}};
    if (jpeg_->X_density > 0 && jpeg_->Y_density > 0) {
      const int common = std::gcd(jpeg_->X_density, jpeg_->Y_density);
      format.sample_aspect = {jpeg_->X_density / common, jpeg_->Y_density / common};
    }
    choose_samples(format);
    // A picture of several scans is held as coefficients until the last.
    if (jpeg_->progressive_mode != FALSE || file.scans() > 1) {
      for (const jpeg_component_info& component : components()) {
        info().working_bytes +=
            sizeof(JBLOCK) * component.width_in_blocks * component.height_in_blocks;
      }
    }
  }

  void decode(const Batch& target) override {
    // The rows of a last block that lie below the picture go here too.
    spare_row_.resize(round_up<std::size_t>(jpeg_->image_width, DCTSIZE) * components().size());
    bool is_zeroed = false;
    const bool is_finished = jpeg_.attempt([&] {
      jpeg_start_decompress(jpeg_.get());
      is_zeroed = zeros_code_noise() && has_zeroed_stretch(scan_);
      while (jpeg_->output_scanline < jpeg_->output_height) {
        jpeg_->raw_data_out != FALSE ? read_planes(target) : read_row(target);
      }
      jpeg_finish_decompress(jpeg_.get());
    });
    if (!is_finished && jpeg_->output_scanline == 0) jpeg_.fail();
    blank_rows_from(jpeg_->output_scanline, target);
    info().note_damage(jpeg_.complaint());
    if (is_zeroed) info().note_damage("a stretch of its data is zeroed");
  }

  std::optional<kernels::jpeg::Scan> baseline_scan() override {
    const bool is_baseline = jpeg_->progressive_mode == FALSE && jpeg_->arith_code == FALSE;
    const bool gives_three_planes = jpeg_->raw_data_out != FALSE && jpeg_->comps_in_scan == 3;
    if (!is_baseline || !gives_three_planes || !info().damage.empty() || !jpeg_.complaint().empty())
      return std::nullopt;

    const auto numbered = [](const auto& tables, std::size_t number) {
      return number < std::size(tables) ? tables[number] : nullptr;
    };
    kernels::jpeg::Scan scan{.restart_interval = static_cast<int>(jpeg_->restart_interval),
                             .data = scan_};
    for (const jpeg_component_info& part : components()) {
      const JHUFF_TBL* dc = numbered(jpeg_->dc_huff_tbl_ptrs, part.dc_tbl_no);
      const JHUFF_TBL* ac = numbered(jpeg_->ac_huff_tbl_ptrs, part.ac_tbl_no);
      const JQUANT_TBL* quantizer = numbered(jpeg_->quant_tbl_ptrs, part.quant_tbl_no);
      const bool is_in_order = jpeg_->cur_comp_info[part.component_index] == &part;
      if (dc == nullptr || ac == nullptr || quantizer == nullptr || !is_in_order)
        return std::nullopt;
      scan.components.push_back({{std::span(dc->bits).last<16>(), dc->huffval},
                                 {std::span(ac->bits).last<16>(), ac->huffval},
                                 quantizer->quantval,
                                 part.h_samp_factor,
                                 part.v_samp_factor});
    }
    if (zeros_code_noise() && has_zeroed_stretch(scan_)) return std::nullopt;
    return scan;
  }

 private:
  std::span<const jpeg_component_info> components() {
    return {jpeg_->comp_info, static_cast<std::size_t>(jpeg_->num_components)};
  }

  /// A table's first code is all zeros. Unless that ends a block, a run of zeros gives blocks whose
  /// coefficients are all alike, which no picture has. libjpeg often decodes them with no warning.
  bool zeros_code_noise() {
    constexpr int kEndOfBlock = 0;
    if (jpeg_->arith_code != FALSE || jpeg_has_multiple_scans(jpeg_.get()) != FALSE) return false;
    const std::span parts = components();
    return std::any_of(parts.begin(), parts.end(), [&](const jpeg_component_info& part) {
      return jpeg_->ac_huff_tbl_ptrs[part.ac_tbl_no]->huffval[0] != kEndOfBlock;
    });
  }

  void choose_samples(FrameFormat& format) {
    const std::span parts = components();
    if (parts.size() == 3 && parts[0].component_id == 'R' && parts[1].component_id == 'G')
      jpeg_->jpeg_color_space = JCS_RGB;  // whatever a JFIF segment implies
    switch (jpeg_->jpeg_color_space) {
      case JCS_GRAYSCALE:
        format.model = ColorModel::kGray;
        jpeg_->raw_data_out = TRUE;
        return;
      case JCS_YCbCr:
        jpeg_->out_color_space = JCS_YCbCr;
        jpeg_->raw_data_out = keep_subsampling(format) ? TRUE : FALSE;
        return;
      case JCS_CMYK:
      case JCS_YCCK:
        info().changes.emplace_back(kCmykIsConverted);
        [[fallthrough]];
      case JCS_RGB:
        format.model = ColorModel::kRgb;
        format.color = kRgbColors;
        return;
      default:
        throw Error(fmt::format("its {} components are of no known colours", parts.size()));
    }
  }

  /// False if no pixel format has the file's subsampling. libjpeg then makes 4:4:4 of it.
  bool keep_subsampling(FrameFormat& format) {
    const auto [luma, blue, red] = std::tie(components()[0], components()[1], components()[2]);
    const auto shift = [](int of_luma, int of_blue, int of_red) {
      const int log2 = std::countr_zero(static_cast<unsigned>(of_luma / of_blue));
      return of_blue == of_red && of_luma >= of_blue && of_blue << log2 == of_luma ? log2 : -1;
    };
    FrameFormat subsampled = format;
    subsampled.chroma_shift_x = shift(luma.h_samp_factor, blue.h_samp_factor, red.h_samp_factor);
    subsampled.chroma_shift_y = shift(luma.v_samp_factor, blue.v_samp_factor, red.v_samp_factor);
    if (std::min(subsampled.chroma_shift_x, subsampled.chroma_shift_y) < 0 ||
        av::to_pixel_format(subsampled) == AV_PIX_FMT_NONE) {
      return false;
    }
    format = subsampled;
    return true;
  }

  /// One row of blocks, straight into the planes, whose rows have room for a last whole block.
  void read_planes(const Batch& target) {
    const int rows = jpeg_->max_v_samp_factor * DCTSIZE;
    std::array<std::array<JSAMPROW, MAX_SAMP_FACTOR * DCTSIZE>, 3> pointers{};
    std::array<JSAMPARRAY, 3> planes{};
    for (int index = 0; index < jpeg_->num_components; ++index) {
      const Plane& plane = target.planes[index];
      const int count = jpeg_->comp_info[index].v_samp_factor * DCTSIZE;
      const int top = static_cast<int>(jpeg_->output_scanline) / rows * count;
      for (int y = top; y < top + count; ++y)
        pointers[index][y - top] = y < plane.height ? plane.row<JSAMPLE>(0, y) : spare_row_.data();
      planes[index] = pointers[index].data();
    }
    jpeg_read_raw_data(jpeg_.get(), planes.data(), rows);
  }

  void read_row(const Batch& target) {
    const int y = static_cast<int>(jpeg_->output_scanline);
    const int step = jpeg_->output_components;
    JSAMPROW pixels = spare_row_.data();
    jpeg_read_scanlines(jpeg_.get(), &pixels, 1);
    // Adobe's programs store the light that each ink leaves, and all others have followed them.
    const unsigned to_ink = jpeg_->saw_Adobe_marker != FALSE ? 0xFF : 0;
    for (int index = 0; index < 3; ++index) {
      auto* row = target.planes[index].row<std::uint8_t>(0, y);
      for (int x = 0; x < target.format.width; ++x) {
        const JSAMPLE* pixel = pixels + x * step;
        row[x] =
            step == 3 ? pixel[index] : light_under(pixel[index] ^ to_ink, pixel[3] ^ to_ink, 0xFF);
      }
    }
  }

  /// With the grey that libjpeg gives to blocks that have no data.
  static void blank_rows_from(int first, const Batch& target) {
    const FrameFormat& format = target.format;
    for (int index = 0; index < format.plane_count(); ++index) {
      const Plane& plane = target.planes[index];
      const int step = format.is_chroma(index) ? 1 << format.chroma_shift_y : 1;
      for (int y = ceil_div(first, step); y < plane.height; ++y)
        std::memset(plane.row<std::uint8_t>(0, y), format.mid_value(), plane.width);
    }
  }

  Libjpeg jpeg_;
  std::string_view scan_;  ///< the first, and all that follows it
  std::vector<JSAMPLE> spare_row_;
};

}  // namespace

std::unique_ptr<PhotoDecoder> open_with_libjpeg(const JpegFile& file) {
  return std::make_unique<JpegDecoder>(file);
}

}  // namespace framepipe::decode
