#pragma once

// All of the stream but its macroblocks: parameter sets and slice headers.

#include <cstdint>
#include <vector>

#include "encode/h26x/bit_writer.h"
#include "encode/h26x/group.h"

namespace framepipe::encode::h26x::h264 {

/// What a decoder must be able to do (Table A-1).
struct Level {
  int idc;
  int macroblocks_per_second;
  int macroblocks;
  int buffered_macroblocks;
  int kilobits_per_second;  ///< High profile allows a quarter more
  int buffered_kilobits;
  int vertical_range;  ///< of vectors, in samples
};

/// Whether any level has frames of this size.
bool has_level(const FrameFormat& format);

/// The lowest that the stream fits in. A rate past them all gets the highest.
Level choose_level(const Settings& settings);

/// The sequence and picture parameter sets, each after a start code.
std::vector<std::uint8_t> parameter_sets(const Settings& settings);

/// Writes slice headers, and so keeps the decoder's count of frames and its set of references.
class SliceHeaders {
 public:
  explicit SliceHeaders(const Settings& settings);

  /// The start of the next picture's NAL unit, up to its macroblocks.
  std::vector<std::uint8_t> write(const Group& group, std::size_t place);

 private:
  struct Reference {
    std::int64_t number;  ///< its frame's
    int frame_num;
  };

  void ref_pic_list_modification(BitWriter& bits, const Group& group) const;
  void dec_ref_pic_marking(BitWriter& bits, const Group& group, std::size_t place);
  int distance_to(const Reference& reference) const;

  int macroblocks_;
  std::size_t most_references_;
  std::vector<Reference> references_;  ///< in decoding order
  int frame_num_ = 0;
  int idr_pic_id_ = 0;
  std::int64_t last_key_ = 0;
};

}  // namespace framepipe::encode::h26x::h264
