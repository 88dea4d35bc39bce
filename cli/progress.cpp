#include "cli/progress.h"

#include <algorithm>

#include "cli/wording.h"
#include "core/log.h"
#include "core/text.h"

namespace framepipe::cli {

void Progress::on_start(int position, const Recording& recording) {
  in_flight_[position] = {.expected = recording.expected_frames.value_or(0)};
}

void Progress::on_batch(int position, const std::string& input, const BatchRecord& record) {
  const BusyTimes& busy = record.busy;
  log::debug(
      "{}batch {}: frames {}-{}, {:.1f} fps; ms: decode {:.2f}, upload {:.2f}, compute {:.2f}, "
      "download {:.2f}, encode {:.2f}",
      inputs_ > 1 ? input + ": " : "", record.batch, record.first_frame,
      record.first_frame + record.frames - 1, record.fps, busy.decode_ms, busy.upload_ms,
      busy.compute_ms, busy.download_ms, busy.encode_ms);
  in_flight_[position].frames += record.frames;
  frames_ += record.frames;
  draw_bar();
}

void Progress::on_summary(int position, const Summary& summary) {
  in_flight_.erase(position);
  ++(summary.status == RunStatus::kSkipped ? skipped_ : finished_);
  if (!summary.error) return;
  log::write(summary.status == RunStatus::kFailed ? log::Level::kError : log::Level::kWarning,
             *summary.error_naming_input());
}

std::optional<double> Progress::share_done() const {
  double done = finished_;
  for (const auto& [position, input] : in_flight_) {
    if (input.expected <= 0) continue;
    done += std::min(1.0, static_cast<double>(input.frames) / static_cast<double>(input.expected));
  }
  if (done == 0) return std::nullopt;
  return done / (inputs_ - skipped_);
}

void Progress::draw_bar() {
  constexpr double kSecondsBetweenDraws = 0.1;
  constexpr int kBarWidth = 20;
  const double seconds = clock_.seconds();
  if (seconds < next_draw_seconds_ || !log::enabled(log::Level::kInfo)) return;
  next_draw_seconds_ = seconds + kSecondsBetweenDraws;

  std::string status = fmt::format("{}, {:.0f} fps", text::counted(frames_, "frame"),
                                   per_second(static_cast<double>(frames_), seconds));
  if (const std::optional<double> share = share_done()) {
    const std::string filled(static_cast<std::size_t>(*share * kBarWidth), '#');
    status = fmt::format("[{:-<{}}] {:3.0f}%  {}, {} left", filled, kBarWidth, 100 * *share, status,
                         format_clock(seconds * (1 - *share) / *share));
  }
  if (inputs_ > 1) status += fmt::format(", {}/{} inputs", finished_ + skipped_, inputs_);
  console_.set_status(status.substr(0, Console::columns()));
}

}  // namespace framepipe::cli
