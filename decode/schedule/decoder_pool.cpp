#include "decode/schedule/decoder_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/bytes.h"
#include "core/stopwatch.h"
#include "media/call_scope.h"

namespace framepipe::decode {

DecoderPool::~DecoderPool() { release_idle(); }

std::size_t DecoderPool::idle_device_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const Idle& idle : idle_) bytes += idle.bytes;
  return bytes;
}

void DecoderPool::release_idle() {
  const av::CallScope scope;
  std::list<Idle> closing;  // which is slow, and so comes after the lock's end
  const std::scoped_lock lock(mutex_);
  closing.swap(idle_);
  changed_.notify_all();
}

DecoderPool::Borrower::Borrower(DecoderPool& pool, DecoderOrder order)
    : pool_(pool), order_(std::move(order)) {
  const std::scoped_lock lock(pool_.mutex_);
  turn_ = pool_.borrowers_made_++;
}

/// An input that has no decoder at all goes ahead of those that want one more.
bool DecoderPool::Borrower::is_next_of_its_kind() const {
  const auto rank = [](const Borrower& each) { return std::pair(each.loans_ > 0, each.turn_); };
  return std::ranges::none_of(pool_.waiting_, [&](const Borrower* other) {
    return other->order_.kind == order_.kind && rank(*other) < rank(*this);
  });
}

std::unique_ptr<DecoderPool::Loan> DecoderPool::Borrower::borrow(const std::stop_token& stop) {
  std::list<Idle> closing;
  std::unique_lock lock(pool_.mutex_);
  std::list<Idle>& idle = pool_.idle_;
  const auto suitable = [&] { return std::ranges::find(idle, order_.kind, &Idle::kind); };
  const auto may_go_on = [&] {
    if (suitable() != idle.end()) return is_next_of_its_kind();
    return pool_.loans_ < order_.most_in_pool && (opened_ < order_.most_new || loans_ == 0);
  };

  pool_.waiting_.push_back(this);
  const auto deadline = steady_time(steady_seconds() + pool_.patience_seconds_);
  if (!pool_.changed_.wait_until(lock, stop, deadline, may_go_on))
    pool_.changed_.wait(lock, stop, [&] { return loans_ == 0 || may_go_on(); });
  pool_.waiting_.erase(std::ranges::find(pool_.waiting_, this));
  pool_.changed_.notify_all();
  if (stop.stop_requested()) return nullptr;

  auto loan = std::make_unique<Loan>(*this, nullptr);
  ++loans_;
  ++pool_.loans_;
  if (const auto found = suitable(); found != idle.end()) {
    loan->decoder = std::move(found->decoder);
    idle.erase(found);
    return loan;
  }
  ++opened_;
  // One of another kind makes room for the new one.
  if (!idle.empty() && pool_.loans_ + std::ssize(idle) > order_.most_in_pool)
    closing.splice(closing.end(), idle, idle.begin());
  return loan;
}

DecoderPool::Loan::~Loan() {
  DecoderPool& pool = borrower_.pool_;
  const std::scoped_lock lock(pool.mutex_);
  --borrower_.loans_;
  --pool.loans_;
  const DecoderOrder& order = borrower_.order_;
  if (decoder) pool.idle_.push_back({order.kind, order.bytes_each, std::move(decoder)});
  pool.changed_.notify_all();
}

std::string decoder_kind(const VideoTraits& video, const media::Track& track) {
  const AVCodecParameters& codec = *video.codec;
  std::string kind = fmt::format(
      "{} {}x{} {} {} {} {}/{} {}:", avcodec_get_name(codec.codec_id), video.format.width,
      video.format.height, static_cast<int>(video.pixel_format), video.nvdec_references.value_or(0),
      codec.video_delay, video.time_base.num, video.time_base.den, codec.extradata_size);
  kind += as_text(std::span<const std::uint8_t>(codec.extradata, codec.extradata_size));
  // From FFmpeg 6.1 on, a decoder gives its first stream's side data to every frame.
  for (const auto& [type, bytes] : track.side_data)
    kind += fmt::format("{} {}:{}", static_cast<int>(type), bytes.size(), as_text(bytes));
  return kind;
}

}  // namespace framepipe::decode
