#include "encode/h26x/h264/headers.h"

#include <algorithm>

#include "encode/h26x/h264/contexts.h"
#include "encode/h26x/nal_unit.h"

namespace framepipe::encode::h26x::h264 {
namespace {

constexpr Level kLevels[] = {{10, 1485, 99, 396, 64, 175, 64},
                             {11, 3000, 396, 900, 192, 500, 128},
                             {12, 6000, 396, 2376, 384, 1000, 128},
                             {13, 11880, 396, 2376, 768, 2000, 128},
                             {20, 11880, 396, 2376, 2000, 2000, 128},
                             {21, 19800, 792, 4752, 4000, 4000, 256},
                             {22, 20250, 1620, 8100, 4000, 4000, 256},
                             {30, 40500, 1620, 8100, 10000, 10000, 256},
                             {31, 108000, 3600, 18000, 14000, 14000, 512},
                             {32, 216000, 5120, 20480, 20000, 20000, 512},
                             {40, 245760, 8192, 32768, 20000, 25000, 512},
                             {41, 245760, 8192, 32768, 50000, 62500, 512},
                             {42, 522240, 8704, 34816, 50000, 62500, 512},
                             {50, 589824, 22080, 110400, 135000, 135000, 512},
                             {51, 983040, 36864, 184320, 240000, 240000, 512},
                             {52, 2073600, 36864, 184320, 240000, 240000, 512},
                             {60, 4177920, 139264, 696320, 240000, 240000, 512},
                             {61, 8355840, 139264, 696320, 480000, 480000, 512},
                             {62, 16711680, 139264, 696320, 800000, 800000, 512}};

enum NalUnitType : std::uint8_t { kSlice = 1, kIdrSlice = 5, kSequenceSet = 7, kPictureSet = 8 };

constexpr int kFrameNumBits = 6;
constexpr int kOrderCountBits = 8;
constexpr int kInitialQp = 26;

int columns_of(const FrameFormat& format) { return ceil_div(format.width, 16); }
int rows_of(const FrameFormat& format) { return ceil_div(format.height, 16); }
int macroblocks_of(const FrameFormat& format) { return columns_of(format) * rows_of(format); }

/// Two anchors, and a B-frame from each layer but the last.
int reference_count(const Settings& settings) { return settings.reordering_depth() + 1; }

/// Room for the references is enough. Where the level has more, one frame of it spares a decoder
/// from showing a B-frame the moment that it is decoded.
int buffered_frames(const Settings& settings) {
  const int room = choose_level(settings).buffered_macroblocks / macroblocks_of(settings.format);
  return std::min(reference_count(settings) + (settings.reordering_depth() > 0 ? 1 : 0), room);
}

bool holds_frame(const Level& level, const FrameFormat& format) {
  const int side = std::max(columns_of(format), rows_of(format));
  return macroblocks_of(format) <= level.macroblocks && side * side <= 8 * level.macroblocks;
}

BitWriter start_unit(int nal_ref_idc, NalUnitType type) {
  BitWriter bits;
  bits.u(3, nal_ref_idc);
  bits.u(5, type);
  return bits;
}

/// E.1.1.
void vui_parameters(BitWriter& bits, const Settings& settings) {
  describe_samples(bits, settings.format);

  bits.flag(true);  // timing_info_present_flag
  bits.u(32, settings.frame_rate.den);
  bits.u(32, std::uint64_t{2} * settings.frame_rate.num);
  bits.flag(false);  // fixed_frame_rate_flag
  bits.u(3, 0);      // No HRD parameters of either kind follow, and no pic_struct.

  bits.flag(true);  // bitstream_restriction_flag
  bits.flag(true);  // motion_vectors_over_pic_boundaries_flag
  bits.ue(0);       // max_bytes_per_pic_denom
  bits.ue(0);       // max_bits_per_mb_denom
  bits.ue(13);      // log2_max_mv_length_horizontal
  bits.ue(11);      // log2_max_mv_length_vertical
  bits.ue(settings.reordering_depth());
  bits.ue(buffered_frames(settings));
}

/// 7.3.2.1.1.
BitWriter seq_parameter_set(const Settings& settings) {
  constexpr int kHighProfile = 100;
  const FrameFormat& format = settings.format;
  BitWriter bits = start_unit(3, kSequenceSet);
  bits.u(8, kHighProfile);
  bits.u(8, 0);  // constraint flags
  bits.u(8, choose_level(settings).idc);
  bits.ue(0);        // seq_parameter_set_id
  bits.ue(1);        // chroma_format_idc
  bits.ue(0);        // bit_depth_luma_minus8
  bits.ue(0);        // bit_depth_chroma_minus8
  bits.flag(false);  // qpprime_y_zero_transform_bypass_flag
  bits.flag(false);  // seq_scaling_matrix_present_flag
  bits.ue(kFrameNumBits - 4);
  bits.ue(0);  // pic_order_cnt_type
  bits.ue(kOrderCountBits - 4);
  bits.ue(reference_count(settings));
  bits.flag(false);  // gaps_in_frame_num_value_allowed_flag
  bits.ue(columns_of(format) - 1);
  bits.ue(rows_of(format) - 1);
  bits.flag(true);  // frame_mbs_only_flag
  bits.flag(true);  // direct_8x8_inference_flag
  const int spare_width = 16 * columns_of(format) - format.width;
  const int spare_height = 16 * rows_of(format) - format.height;
  if (bits.flag(spare_width > 0 || spare_height > 0)) {
    for (const int crop : {0, spare_width, 0, spare_height}) bits.ue(crop / 2);
  }
  bits.flag(true);  // vui_parameters_present_flag
  vui_parameters(bits, settings);
  bits.rbsp_trailing_bits();
  return bits;
}

/// 7.3.2.2.
BitWriter pic_parameter_set() {
  BitWriter bits = start_unit(3, kPictureSet);
  bits.ue(0);        // pic_parameter_set_id
  bits.ue(0);        // seq_parameter_set_id
  bits.flag(true);   // entropy_coding_mode_flag
  bits.flag(false);  // bottom_field_pic_order_in_frame_present_flag
  bits.ue(0);        // num_slice_groups_minus1
  bits.ue(0);        // num_ref_idx_l0_default_active_minus1
  bits.ue(0);        // num_ref_idx_l1_default_active_minus1
  bits.flag(false);  // weighted_pred_flag
  bits.u(2, 0);      // weighted_bipred_idc
  bits.se(kInitialQp - 26);
  bits.se(0);        // pic_init_qs_minus26
  bits.se(0);        // chroma_qp_index_offset
  bits.flag(false);  // deblocking_filter_control_present_flag
  bits.flag(false);  // constrained_intra_pred_flag
  bits.flag(false);  // redundant_pic_cnt_present_flag
  bits.flag(true);   // transform_8x8_mode_flag
  bits.flag(false);  // pic_scaling_matrix_present_flag
  bits.se(0);        // second_chroma_qp_index_offset
  bits.rbsp_trailing_bits();
  return bits;
}

}  // namespace

bool has_level(const FrameFormat& format) { return holds_frame(std::end(kLevels)[-1], format); }

Level choose_level(const Settings& settings) {
  const int macroblocks = macroblocks_of(settings.format);
  const double kilobits = static_cast<double>(settings.bitrate.value_or(0)) / 1250;
  for (const Level& level : kLevels) {
    if (holds_frame(level, settings.format) &&
        macroblocks * settings.frame_rate.value() <= level.macroblocks_per_second &&
        macroblocks * reference_count(settings) <= level.buffered_macroblocks &&
        kilobits <= level.kilobits_per_second &&
        (!settings.crf || kilobits * Settings::kBufferSeconds <= level.buffered_kilobits))
      return level;
  }
  return std::end(kLevels)[-1];
}

std::vector<std::uint8_t> parameter_sets(const Settings& settings) {
  std::vector<std::uint8_t> stream;
  append_nal_unit(stream, seq_parameter_set(settings).bytes());
  append_nal_unit(stream, pic_parameter_set().bytes());
  return stream;
}

SliceHeaders::SliceHeaders(const Settings& settings)
    : macroblocks_(macroblocks_of(settings.format)), most_references_(reference_count(settings)) {}

/// 7.3.3.
std::vector<std::uint8_t> SliceHeaders::write(const Group& group, std::size_t place) {
  const Picture& picture = group.pictures[place];
  const bool is_key = picture.type == PictureType::kI;
  const bool is_b = picture.type == PictureType::kB;
  if (is_key) {
    references_.clear();
    frame_num_ = 0;
    last_key_ = picture.frame.number;
  }
  BitWriter bits = start_unit(is_key                 ? 3
                              : !is_b                ? 2
                              : picture.is_reference ? 1
                                                     : 0,
                              is_key ? kIdrSlice : kSlice);
  bits.ue(0);                          // first_mb_in_slice
  bits.ue(is_key ? 7 : is_b ? 6 : 5);  // slice_type
  bits.ue(0);                          // pic_parameter_set_id
  bits.u(kFrameNumBits, frame_num_);
  if (is_key) bits.ue(idr_pic_id_ ^= 1);
  bits.u(kOrderCountBits, 2 * (picture.frame.number - last_key_));
  if (is_b) bits.flag(true);      // direct_spatial_mv_pred_flag
  if (!is_key) bits.flag(false);  // num_ref_idx_active_override_flag
  if (is_b) bits.u(2, 0);         // Each list already starts with the nearest frame on its side.
  if (picture.type == PictureType::kP) ref_pic_list_modification(bits, group);
  if (picture.is_reference) dec_ref_pic_marking(bits, group, place);
  if (!is_key) bits.ue(context::kCabacInitIdc);
  bits.se(picture.slice_qp(macroblocks_) - kInitialQp);
  bits.align_with(true);
  return bits.bytes();
}

int SliceHeaders::distance_to(const Reference& reference) const {
  return (frame_num_ - reference.frame_num) & ((1 << kFrameNumBits) - 1);
}

/// A P-frame's list starts with the last reference decoded, which may be a B-frame.
void SliceHeaders::ref_pic_list_modification(BitWriter& bits, const Group& group) const {
  if (!bits.flag(references_.back().number != group.last_anchor.number)) return;
  bits.ue(0);  // modification_of_pic_nums_idc: subtract
  bits.ue(
      distance_to(*std::ranges::find(references_, group.last_anchor.number, &Reference::number)) -
      1);
  bits.ue(3);  // the end
}

/// A decoder would drop the oldest reference, which is the anchor that the B-frames still need. So
/// those that are done with are named.
void SliceHeaders::dec_ref_pic_marking(BitWriter& bits, const Group& group, std::size_t place) {
  const auto is_done = [&](const Reference& reference) {
    return !group.needs(reference.number, place + 1);
  };
  if (group.pictures[place].type == PictureType::kI) {
    bits.u(2, 0);  // no_output_of_prior_pics_flag and long_term_reference_flag
  } else if (bits.flag(most_references_ > 1 && std::ranges::any_of(references_, is_done))) {
    for (const Reference& reference : references_) {
      if (!is_done(reference)) continue;
      bits.ue(1);  // memory_management_control_operation: no longer a reference
      bits.ue(distance_to(reference) - 1);
    }
    bits.ue(0);  // the end
  }
  std::erase_if(references_, is_done);
  references_.push_back({group.pictures[place].frame.number, frame_num_});
  frame_num_ = (frame_num_ + 1) % (1 << kFrameNumBits);
}

}  // namespace framepipe::encode::h26x::h264
