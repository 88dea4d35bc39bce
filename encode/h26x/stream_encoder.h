#pragma once

// framepipe's own video encoders, for GPUs that have no NVENC. docs/encoder.md has the design.
//
// Frames go through the Lookahead, which makes groups of them; through the RateControl, which gives
// each group its quantizers; and through a GroupCoder, which codes several groups at once.

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "encode/h26x/group_coder.h"
#include "encode/h26x/lookahead.h"
#include "encode/h26x/rate_control.h"

namespace framepipe::encode::h26x {

/// The bytes depend on the settings and the frames alone: not on the device, the batches or the
/// memory.
class StreamEncoder {
 public:
  using Consumer = std::function<void(CodedPicture)>;

  StreamEncoder(const Settings& settings, Device& device);

  MemoryDemand memory_demand() const;

  /// Keeps as many groups in flight as fit. With no call, that is one.
  void limit_memory(MemoryAmount granted);

  /// Takes frames in the device's memory, and gives whatever pictures are ready, in decoding order.
  void encode(const Batch& batch, const Consumer& consume);
  void flush(const Consumer& consume);

 private:
  MemoryAmount memory(int groups) const;
  int most_useful_groups() const;
  void submit_ready_groups(const Consumer& consume);
  void collect_oldest(const Consumer& consume);

  Settings settings_;
  Device& device_;
  Lookahead lookahead_;
  RateControl rate_control_;
  std::unique_ptr<GroupCoder> coder_;
  int most_groups_ = 1;
  std::deque<std::future<std::vector<CodedPicture>>> in_flight_;  ///< last, since it waits for them
};

}  // namespace framepipe::encode::h26x
