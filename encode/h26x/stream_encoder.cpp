#include "encode/h26x/stream_encoder.h"

#include <chrono>
#include <utility>

namespace framepipe::encode::h26x {

StreamEncoder::StreamEncoder(const Settings& settings, Device& device)
    : settings_(settings),
      device_(device),
      lookahead_(settings, device),
      rate_control_(settings),
      coder_(make_group_coder(settings, device)) {}

MemoryAmount StreamEncoder::memory(int groups) const {
  const int frames = Lookahead::most_frames(settings_) + groups * settings_.longest_group() + 1;
  const MemoryAmount amount =
      coder_->memory(groups) +
      MemoryAmount{.device = frames * lay_out_frame(settings_.format).bytes};
  return device_.space() == MemorySpace::kHost ? MemoryAmount{.host = amount.host + amount.device}
                                               : amount;
}

/// A group takes several times as long as its anchor does. With no delay, only the frames of one
/// batch overlap, which helps a run that has fallen behind to catch up.
int StreamEncoder::most_useful_groups() const {
  return settings_.zero_delay || device_.backend() == Backend::kCpu ? 3 : 8;
}

MemoryDemand StreamEncoder::memory_demand() const {
  return {memory(1), memory(most_useful_groups())};
}

void StreamEncoder::limit_memory(MemoryAmount granted) {
  most_groups_ = most_useful_groups();
  while (most_groups_ > 1 && !memory(most_groups_).fits_in(granted)) --most_groups_;
}

void StreamEncoder::encode(const Batch& batch, const Consumer& consume) {
  for (int i = 0; i < batch.size(); ++i) {
    lookahead_.push(batch, i);
    submit_ready_groups(consume);
  }
  lookahead_.wait();
  const auto is_done = [](const auto& group) {
    return group.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (!in_flight_.empty() && (settings_.zero_delay || is_done(in_flight_.front())))
    collect_oldest(consume);
}

void StreamEncoder::flush(const Consumer& consume) {
  lookahead_.finish();
  submit_ready_groups(consume);
  while (!in_flight_.empty()) collect_oldest(consume);
}

void StreamEncoder::submit_ready_groups(const Consumer& consume) {
  while (std::optional<Group> group = lookahead_.pop()) {
    while (std::ssize(in_flight_) > std::min(most_groups_ - 1, rate_control_.most_unreported()))
      collect_oldest(consume);
    rate_control_.plan(*group);
    in_flight_.push_back(coder_->submit(std::move(*group)));
  }
}

void StreamEncoder::collect_oldest(const Consumer& consume) {
  std::future<std::vector<CodedPicture>> oldest = std::move(in_flight_.front());
  in_flight_.pop_front();
  std::vector<CodedPicture> pictures = oldest.get();
  rate_control_.report(pictures);
  for (CodedPicture& picture : pictures) consume(std::move(picture));
}

}  // namespace framepipe::encode::h26x
