#pragma once

// NVDEC takes a tenth of a second to open a session, and closing one stalls the GPU. So the inputs
// of a run borrow their decoders from one pool for each GPU. A decoder comes back as soon as its
// input has no segment left for it, and goes on with the next input while the first one ends.

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "core/idle_memory.h"
#include "decode/codec/decoder.h"
#include "media/recording.h"

namespace framepipe::decode {

/// What one input asks of a DecoderPool.
struct DecoderOrder {
  std::string kind;            ///< from `decoder_kind`
  std::size_t bytes_each = 0;  ///< of the GPU's memory
  int most_in_pool = 1;        ///< enough to keep the card busy, whichever inputs they work for
  int most_new = 1;            ///< those that are worth opening for this input alone
};

/// Thread-safe. Earlier inputs are served first, so that they end in turn and not all at once.
class DecoderPool final : public IdleMemory {
 public:
  class Borrower;
  class Loan;

  /// An input that has had no decoder for `patience_seconds` opens one however many there are, so
  /// that a long or stalled input cannot hold it up.
  explicit DecoderPool(double patience_seconds = 1) : patience_seconds_(patience_seconds) {}
  ~DecoderPool() override;

  std::size_t idle_device_bytes() const override;
  void release_idle() override;

 private:
  struct Idle {
    std::string kind;
    std::size_t bytes = 0;
    std::unique_ptr<Decoder> decoder;
  };

  const double patience_seconds_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Idle> idle_;  ///< the longest idle first
  std::vector<const Borrower*> waiting_;
  int loans_ = 0;
  std::int64_t borrowers_made_ = 0;
};

/// One input's side of the pool, which must outlive it.
class DecoderPool::Borrower {
 public:
  Borrower(DecoderPool& pool, DecoderOrder order);

  /// Waits for an idle decoder of the input's kind, or for leave to open one. Null once stopped.
  std::unique_ptr<Loan> borrow(const std::stop_token& stop);

 private:
  friend class Loan;

  bool is_next_of_its_kind() const;

  DecoderPool& pool_;
  const DecoderOrder order_;
  std::int64_t turn_ = 0;
  int loans_ = 0;
  int opened_ = 0;
};

/// A place among the decoders at work. When it ends, any `decoder` that it has becomes idle.
class DecoderPool::Loan {
 public:
  Loan(Borrower& borrower, std::unique_ptr<Decoder> idle)
      : decoder(std::move(idle)), borrower_(borrower) {}
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  /// Detached from any input, and with no frame in it that will be shown. Null if one is to be
  /// opened.
  std::unique_ptr<Decoder> decoder;

 private:
  Borrower& borrower_;
};

/// Equal for two inputs only if a decoder that was opened for one suits the other as well.
std::string decoder_kind(const VideoTraits& video, const media::Track& track);

}  // namespace framepipe::decode
