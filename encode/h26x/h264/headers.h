#pragma once

// All of the stream but its macroblocks: parameter sets, slice headers and captions.

#include <cstdint>
#include <span>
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

/// The quantizer that a picture's slice starts with, which is about its macroblocks' mean.
int slice_qp_of(const Picture& picture, int macroblocks);

/// Writes slice headers, and so keeps the decoder's count of frames and its set of references.
class SliceHeaders {
 public:
  explicit SliceHeaders(const Settings& settings);

  /// For each picture of the next group, the start of its NAL unit, up to its macroblocks.
  std::vector<std::vector<std::uint8_t>> write(const Group& group);

 private:
  struct Reference {
    std::int64_t number;  ///< its frame's
    int frame_num;
  };

  std::vector<std::uint8_t> write(const Group& group, std::size_t place);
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

/// The whole NAL unit, after a start code, for a slice's header and code.
std::vector<std::uint8_t> slice_unit(std::vector<std::uint8_t> slice, std::int64_t bins,
                                     int macroblocks);

}  // namespace framepipe::encode::h26x::h264
