#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

#include "core/log.h"
#include "core/text.h"
#include "framepipe/error.h"
#include "pipeline/command/results.h"

namespace framepipe::cli {
namespace {

/// Names and tags come from files, and must not be able to command the terminal.
std::string without_controls(std::string_view text) {
  std::string safe(text);
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  std::replace_if(safe.begin(), safe.end(), is_control, '?');
  return safe;
}

}  // namespace

void print(std::string_view text) {
  const std::string line = std::string(text) + '\n';
  if (std::fwrite(line.data(), 1, line.size(), stdout) != line.size() || std::fflush(stdout) != 0)
    throw Error(fmt::format("cannot write standard output: {}", std::strerror(errno)));
}

// A failure of standard error has nowhere to be reported.
Console::Console() {
  std::ignore = writer_.attach(STDERR_FILENO);
  log::set_writer([this](log::Level level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    redraw(without_controls(log::as_line(level, message)), status_);
  });
}

Console::~Console() {
  log::set_writer({});
  set_status({});
}

int Console::columns() {
  constexpr int kUsualColumns = 80;
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) == "dumb") return 0;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return (size.ws_col > 0 ? size.ws_col : kUsualColumns) - 1;
}

void Console::set_status(std::string status) {
  const std::scoped_lock lock(mutex_);
  redraw({}, std::move(status));
}

void Console::stop_with(std::stop_token stop) {
  const std::scoped_lock lock(mutex_);
  writer_.stop_with(std::move(stop));
}

void Console::redraw(std::string_view above, std::string status) {
  constexpr std::string_view kEraseLine = "\r\033[K";
  std::string text(status_.empty() ? "" : kEraseLine);
  status_ = std::move(status);
  text.append(above).append(status_);
  std::ignore = writer_.write(std::as_bytes(std::span(text)));
}

void Progress::on_start(int position, const media::Recording& recording) {
  in_flight_[position] = {.expected = recording.expected_frames.value_or(0)};
}

void Progress::on_batch(int position, const std::string& input,
                        const pipeline::BatchRecord& record) {
  const pipeline::BusyTimes& busy = record.busy;
  log::debug(
      "{}batch {}: frames {}-{}, {:.1f} fps; ms: decode {:.2f}, upload {:.2f}, compute {:.2f}, "
      "download {:.2f}, encode {:.2f}, latency {:.1f}",
      inputs_ > 1 ? input + ": " : "", record.batch, record.first_frame,
      record.first_frame + record.frames - 1, record.fps, busy.decode_ms, busy.upload_ms,
      busy.compute_ms, busy.download_ms, busy.encode_ms, record.latency_ms);
  in_flight_[position].frames += record.frames;
  frames_ += record.frames;
  draw_bar();
}

void Progress::on_summary(int position, const pipeline::Summary& summary) {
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
                                   pipeline::per_second(static_cast<double>(frames_), seconds));
  if (const std::optional<double> share = share_done()) {
    const std::string filled(static_cast<std::size_t>(*share * kBarWidth), '#');
    status = fmt::format("[{:-<{}}] {:3.0f}%  {}, {} left", filled, kBarWidth, 100 * *share, status,
                         format_clock(seconds * (1 - *share) / *share));
  }
  if (inputs_ > 1) status += fmt::format(", {}/{} inputs", finished_ + skipped_, inputs_);
  console_.set_status(status.substr(0, Console::columns()));
}

void log_closing(std::span<const pipeline::Summary> summaries, double seconds) {
  if (summaries.size() > 1) {
    log::info("{}", format_table(pipeline::input_rows(summaries)));
    log::info("{}", pipeline::describe_totals(summaries, seconds));
    const pipeline::Summary& longest =
        *std::max_element(summaries.begin(), summaries.end(),
                          [](const pipeline::Summary& a, const pipeline::Summary& b) {
                            return a.seconds < b.seconds;
                          });
    if (longest.has_times()) log::info("bottleneck: {}", pipeline::describe_limit(longest));
  } else if (summaries.front().status != RunStatus::kFailed) {  // a failure has had its error line
    log::info("{}", format_table(pipeline::summary_rows(summaries.front())));
  }
}

std::string format_clock(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace framepipe::cli
