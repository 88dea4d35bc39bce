#pragma once

// The CABAC contexts that the encoder uses: the first of each syntax element's.

#include "encode/h26x/cabac_kernels.h"
#include "encode/h26x/group.h"

namespace framepipe::encode::h26x::hevc::context {

inline constexpr int kSplitUnit = 0;        // split_cu_flag
inline constexpr int kSkip = 3;             // cu_skip_flag
inline constexpr int kPredMode = 6;         // pred_mode_flag
inline constexpr int kPartMode = 7;         // part_mode
inline constexpr int kLikelyMode = 8;       // prev_intra_luma_pred_flag
inline constexpr int kChromaMode = 9;       // intra_chroma_pred_mode
inline constexpr int kMerge = 10;           // merge_flag
inline constexpr int kMergeIndex = 11;      // merge_idx
inline constexpr int kLists = 12;           // inter_pred_idc
inline constexpr int kMvd = 17;             // abs_mvd_greater0_flag and abs_mvd_greater1_flag
inline constexpr int kPredictor = 19;       // mvp_l0_flag and mvp_l1_flag
inline constexpr int kRootCbf = 20;         // rqt_root_cbf
inline constexpr int kSplitTransform = 21;  // split_transform_flag
inline constexpr int kLumaCbf = 24;         // cbf_luma
inline constexpr int kChromaCbf = 26;       // cbf_cb and cbf_cr
inline constexpr int kQpDelta = 29;         // cu_qp_delta_abs
inline constexpr int kLastX = 31;           // last_sig_coeff_x_prefix
inline constexpr int kLastY = 49;           // last_sig_coeff_y_prefix
inline constexpr int kGroup = 67;           // coded_sub_block_flag
inline constexpr int kSignificant = 71;     // sig_coeff_flag
inline constexpr int kAboveOne = 113;       // coeff_abs_level_greater1_flag
inline constexpr int kAboveTwo = 137;       // coeff_abs_level_greater2_flag
inline constexpr int kCount = 143;

/// The state in which each context starts a slice.
ContextStates initial_states(PictureType type, int slice_qp);

}  // namespace framepipe::encode::h26x::hevc::context
