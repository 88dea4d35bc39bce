#include "encode/h26x/hevc/headers.h"

extern "C" {
#include <libavutil/md5.h>
}

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "encode/codec/levels.h"
#include "encode/codec/mastering_display.h"
#include "encode/h26x/hevc/coding_tree.h"
#include "encode/h26x/nal_unit.h"

namespace framepipe::encode::h26x::hevc {
namespace {

enum NalUnitType : std::uint8_t {
  kLeaf = 0,       // TRAIL_N
  kReference = 1,  // TRAIL_R
  kIdr = 20,       // IDR_N_LP
  kVideoSet = 32,
  kSequenceSet = 33,
  kPictureSet = 34,
  kPrefixMessage = 39,
  kSuffixMessage = 40
};

enum MessageType : std::uint8_t { kPictureHash = 132, kMasteringDisplay = 137, kLightLevel = 144 };

constexpr int kOrderCountBits = 8;
constexpr int kInitialQp = 26;

std::int64_t coded_samples(const FrameFormat& format) {
  return std::int64_t{coded_format(format).width} * coded_format(format).height;
}

double kilobits_needed(const Settings& settings) {
  const double asked = static_cast<double>(settings.bitrate.value_or(0)) / 1000;
  if (!settings.crf) return asked;
  // A level's buffer holds one second of its rate, and a ceiling's holds more.
  if (settings.bitrate)
    return std::max(asked, std::min(asked * Settings::kBufferSeconds, kMostGuessedKilobits));
  const double samples_per_second =
      static_cast<double>(coded_samples(settings.format)) * settings.frame_rate.value();
  const double key_frame_factor = 1 + 2.0 / settings.gop;
  return guessed_kilobits(key_frame_factor * samples_per_second, *settings.crf);
}

BitWriter start_unit(NalUnitType type) {
  BitWriter bits;
  bits.u(7, type);
  bits.u(6, 0);  // nuh_layer_id
  bits.u(3, 1);  // nuh_temporal_id_plus1
  return bits;
}

std::vector<std::uint8_t> end_unit(BitWriter bits) {
  bits.rbsp_trailing_bits();
  std::vector<std::uint8_t> unit;
  append_nal_unit(unit, bits.bytes());
  return unit;
}

BitWriter start_message(NalUnitType unit, MessageType type, int bytes) {
  BitWriter bits = start_unit(unit);
  bits.u(8, type);
  bits.u(8, bytes);
  return bits;
}

/// 7.3.3.
void profile_tier_level(BitWriter& bits, const Settings& settings) {
  constexpr int kMain = 1;
  constexpr int kMain10 = 2;
  const int profile = settings.format.depth == 8 ? kMain : kMain10;
  const Level level = choose_level(settings);
  bits.u(2, 0);  // general_profile_space
  bits.flag(level.is_high_tier);
  bits.u(5, profile);
  for (int other = 0; other < 32; ++other) bits.flag(other == profile || other == kMain10);
  bits.flag(true);   // general_progressive_source_flag
  bits.flag(false);  // general_interlaced_source_flag
  bits.flag(false);  // general_non_packed_constraint_flag
  bits.flag(true);   // general_frame_only_constraint_flag
  bits.u(44, 0);
  bits.u(8, level.idc);
}

/// A picture, two anchors, a B-frame from each layer but the last, and one that waits to be shown.
/// That is at most 6, which every level has room for.
void sub_layer_ordering_info(BitWriter& bits, const Settings& settings) {
  const int depth = settings.reordering_depth();
  bits.flag(true);                     // sub_layer_ordering_info_present_flag
  bits.ue(depth > 0 ? depth + 2 : 1);  // max_dec_pic_buffering_minus1
  bits.ue(depth);                      // max_num_reorder_pics
  bits.ue(0);                          // max_latency_increase_plus1
}

/// 7.3.2.1.
BitWriter video_parameter_set(const Settings& settings) {
  BitWriter bits = start_unit(kVideoSet);
  bits.u(4, 0);     // vps_video_parameter_set_id
  bits.u(2, 3);     // The base layer is internal, and available.
  bits.u(6, 0);     // vps_max_layers_minus1
  bits.u(3, 0);     // vps_max_sub_layers_minus1
  bits.flag(true);  // vps_temporal_id_nesting_flag
  bits.u(16, 0xffff);
  profile_tier_level(bits, settings);
  sub_layer_ordering_info(bits, settings);
  bits.u(6, 0);      // vps_max_layer_id
  bits.ue(0);        // vps_num_layer_sets_minus1
  bits.flag(false);  // vps_timing_info_present_flag
  bits.flag(false);  // vps_extension_flag
  return bits;
}

/// E.2.1.
void vui_parameters(BitWriter& bits, const Settings& settings) {
  describe_samples(bits, settings.format);
  bits.flag(false);  // neutral_chroma_indication_flag
  bits.flag(false);  // field_seq_flag
  bits.flag(false);  // frame_field_info_present_flag
  bits.flag(false);  // default_display_window_flag
  bits.flag(true);   // vui_timing_info_present_flag
  bits.u(32, settings.frame_rate.den);
  bits.u(32, settings.frame_rate.num);
  bits.flag(false);  // vui_poc_proportional_to_timing_flag
  bits.flag(false);  // vui_hrd_parameters_present_flag
  bits.flag(false);  // bitstream_restriction_flag
}

/// 7.3.2.2.
BitWriter seq_parameter_set(const Settings& settings) {
  const FrameFormat& format = settings.format;
  const FrameFormat coded = coded_format(format);
  BitWriter bits = start_unit(kSequenceSet);
  bits.u(4, 0);     // sps_video_parameter_set_id
  bits.u(3, 0);     // sps_max_sub_layers_minus1
  bits.flag(true);  // sps_temporal_id_nesting_flag
  profile_tier_level(bits, settings);
  bits.ue(0);  // sps_seq_parameter_set_id
  bits.ue(1);  // chroma_format_idc
  bits.ue(coded.width);
  bits.ue(coded.height);
  if (bits.flag(coded.width > format.width || coded.height > format.height)) {
    for (const int crop : {0, coded.width - format.width, 0, coded.height - format.height})
      bits.ue(crop / 2);
  }
  bits.ue(format.depth - 8);  // of luma
  bits.ue(format.depth - 8);  // of chroma
  bits.ue(kOrderCountBits - 4);
  sub_layer_ordering_info(bits, settings);
  bits.ue(kBlockLog2 - 3);  // log2_min_luma_coding_block_size_minus3
  bits.ue(kTreeLog2 - kBlockLog2);
  bits.ue(0);  // log2_min_luma_transform_block_size_minus2
  bits.ue(kTreeLog2 - 2);
  bits.ue(2);        // max_transform_hierarchy_depth_inter
  bits.ue(0);        // max_transform_hierarchy_depth_intra
  bits.flag(false);  // scaling_list_enabled_flag
  bits.flag(false);  // amp_enabled_flag
  bits.flag(false);  // sample_adaptive_offset_enabled_flag
  bits.flag(false);  // pcm_enabled_flag
  bits.ue(0);        // num_short_term_ref_pic_sets
  bits.flag(false);  // long_term_ref_pics_present_flag
  bits.flag(true);   // sps_temporal_mvp_enabled_flag
  bits.flag(true);   // strong_intra_smoothing_enabled_flag
  bits.flag(true);   // vui_parameters_present_flag
  vui_parameters(bits, settings);
  bits.flag(false);  // sps_extension_present_flag
  return bits;
}

/// 7.3.2.3.
BitWriter pic_parameter_set() {
  BitWriter bits = start_unit(kPictureSet);
  bits.ue(0);        // pps_pic_parameter_set_id
  bits.ue(0);        // pps_seq_parameter_set_id
  bits.flag(false);  // dependent_slice_segments_enabled_flag
  bits.flag(false);  // output_flag_present_flag
  bits.u(3, 0);      // num_extra_slice_header_bits
  bits.flag(false);  // sign_data_hiding_enabled_flag
  bits.flag(false);  // cabac_init_present_flag
  bits.ue(0);        // num_ref_idx_l0_default_active_minus1
  bits.ue(0);        // num_ref_idx_l1_default_active_minus1
  bits.se(kInitialQp - 26);
  bits.flag(false);  // constrained_intra_pred_flag
  bits.flag(false);  // transform_skip_enabled_flag
  bits.flag(true);   // cu_qp_delta_enabled_flag
  bits.ue(0);        // diff_cu_qp_delta_depth
  bits.se(0);        // pps_cb_qp_offset
  bits.se(0);        // pps_cr_qp_offset
  bits.flag(false);  // pps_slice_chroma_qp_offsets_present_flag
  bits.flag(false);  // weighted_pred_flag
  bits.flag(false);  // weighted_bipred_flag
  bits.flag(false);  // transquant_bypass_enabled_flag
  bits.flag(false);  // tiles_enabled_flag
  bits.flag(true);   // entropy_coding_sync_enabled_flag
  bits.flag(false);  // pps_loop_filter_across_slices_enabled_flag
  bits.flag(false);  // deblocking_filter_control_present_flag
  bits.flag(false);  // pps_scaling_list_data_present_flag
  bits.flag(false);  // lists_modification_present_flag
  bits.ue(0);        // log2_parallel_merge_level_minus2
  bits.flag(false);  // slice_segment_header_extension_present_flag
  bits.flag(false);  // pps_extension_present_flag
  return bits;
}

/// 7.3.7. A picture uses only the nearest on each side, which so come first in its lists.
void st_ref_pic_set(BitWriter& bits, const Group& group, std::size_t place) {
  const Picture& picture = group.pictures[place];
  std::array<std::vector<std::int64_t>, 2> distances;  // to earlier frames, and to later ones
  for (int other = Picture::kLastAnchor; other < static_cast<int>(place); ++other) {
    const std::int64_t number = group.frame_at(other)->number;
    if (!group.needs(number, place)) continue;
    distances[number < picture.frame.number ? 0 : 1].push_back(
        std::abs(number - picture.frame.number));
  }
  for (const auto& side : distances) bits.ue(side.size());
  for (auto& side : distances) {
    std::ranges::sort(side);
    std::int64_t last = 0;
    for (const std::int64_t distance : side) {
      bits.ue(distance - last - 1);
      bits.flag(last == 0);  // used_by_curr_pic_flag
      last = distance;
    }
  }
}

}  // namespace

FrameFormat coded_format(FrameFormat format) {
  format.width = round_up(format.width, kCellSize);
  format.height = round_up(format.height, kCellSize);
  return format;
}

bool has_level(const FrameFormat& format) {
  const FrameFormat coded = coded_format(format);
  return std::end(kHevcLevels)[-1].holds_frame(coded.width, coded.height);
}

Level choose_level(const Settings& settings) {
  const double kilobits = kilobits_needed(settings);
  const FrameFormat coded = coded_format(settings.format);
  const LevelLimits& level =
      lowest_level(kHevcLevels, coded.width, coded.height, settings.frame_rate.value(), kilobits);
  return {level.idc, kilobits > level.main_kilobits_per_second};
}

std::vector<std::uint8_t> parameter_sets(const Settings& settings) {
  std::vector<std::uint8_t> stream;
  for (const BitWriter& set :
       {video_parameter_set(settings), seq_parameter_set(settings), pic_parameter_set()}) {
    const std::vector<std::uint8_t> unit = end_unit(set);
    stream.insert(stream.end(), unit.begin(), unit.end());
  }
  return stream;
}

/// D.2.28.
std::vector<std::uint8_t> mastering_display_message(const AVMasteringDisplayMetadata& display) {
  BitWriter bits = start_message(kPrefixMessage, kMasteringDisplay, 24);
  const MasteringDisplayCodes codes(display);
  for (const std::int64_t coordinate : codes.coordinates) bits.u(16, coordinate);
  bits.u(32, codes.most_luminance);
  bits.u(32, codes.least_luminance);
  return end_unit(std::move(bits));
}

/// D.2.35.
std::vector<std::uint8_t> light_level_message(const AVContentLightMetadata& light) {
  BitWriter bits = start_message(kPrefixMessage, kLightLevel, 4);
  for (const unsigned level : {light.MaxCLL, light.MaxFALL})
    bits.u(16, std::min<unsigned>(level, UINT16_MAX));
  return end_unit(std::move(bits));
}

/// D.2.20.
std::vector<std::uint8_t> picture_hash_message(std::span<const std::uint8_t> samples) {
  std::array<std::uint8_t, 16> digest{};
  BitWriter bits = start_message(kSuffixMessage, kPictureHash, 1 + 3 * digest.size());
  bits.u(8, 0);  // hash_type: MD5
  const std::size_t chroma = samples.size() / 6;
  for (const auto plane :
       {samples.first(4 * chroma), samples.subspan(4 * chroma, chroma), samples.last(chroma)}) {
    av_md5_sum(digest.data(), plane.data(), plane.size());
    for (const std::uint8_t byte : digest) bits.u(8, byte);
  }
  return end_unit(std::move(bits));
}

std::vector<std::uint8_t> slice_unit(BitWriter header,
                                     std::span<const std::vector<std::uint8_t>> rows) {
  // The entry points count escaped bytes. No row ends in a 0, so each can be escaped by itself.
  std::vector<std::uint8_t> data;
  std::vector<std::size_t> offsets;
  for (const std::vector<std::uint8_t>& row : rows) {
    const std::size_t start = data.size();
    append_escaped(data, row);
    offsets.push_back(data.size() - start - 1);
  }
  offsets.pop_back();
  header.ue(offsets.size());
  if (!offsets.empty()) {
    const int length = static_cast<int>(std::bit_width(std::ranges::max(offsets) | 1));
    header.ue(length - 1);
    for (const std::size_t offset : offsets) header.u(length, offset);
  }
  std::vector<std::uint8_t> unit = end_unit(std::move(header));
  unit.insert(unit.end(), data.begin(), data.end());
  return unit;
}

/// The one that was coded last has the shortest vectors.
int colocated_list(const Picture& picture) {
  return picture.type == PictureType::kB && picture.references[1] > picture.references[0] ? 1 : 0;
}

/// 7.3.6.1.
BitWriter slice_header(const Group& group, std::size_t place, std::int64_t last_key, int slice_qp) {
  const Picture& picture = group.pictures[place];
  const bool is_key = picture.type == PictureType::kI;
  const bool is_b = picture.type == PictureType::kB;
  BitWriter bits = start_unit(is_key ? kIdr : picture.is_reference ? kReference : kLeaf);
  bits.flag(true);                     // first_slice_segment_in_pic_flag
  if (is_key) bits.flag(false);        // no_output_of_prior_pics_flag
  bits.ue(0);                          // slice_pic_parameter_set_id
  bits.ue(is_key ? 2 : is_b ? 0 : 1);  // slice_type
  if (!is_key) {
    bits.u(kOrderCountBits, picture.frame.number - last_key);
    bits.flag(false);  // short_term_ref_pic_set_sps_flag
    st_ref_pic_set(bits, group, place);
    bits.flag(true);             // slice_temporal_mvp_enabled_flag
    bits.flag(false);            // num_ref_idx_active_override_flag
    if (is_b) bits.flag(false);  // mvd_l1_zero_flag
    if (is_b) bits.flag(colocated_list(picture) == 0);
    bits.ue(5 - kMergeCandidates);
  }
  bits.se(slice_qp - kInitialQp);
  return bits;
}

}  // namespace framepipe::encode::h26x::hevc
