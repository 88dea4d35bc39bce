#include "framepipe/reader.h"

#include <fmt/core.h>

#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "library/batch_sink.h"
#include "library/public_types.h"

namespace framepipe {
namespace {

void check_read_request(const ReadRequest& request) {
  library::check_timing(request.trim, request.fps);
  constexpr int kMostFrames = 1 << 16;
  if (request.batch < 1 || request.batch > kMostFrames) {
    throw UsageError(fmt::format("batch must be from 1 to {}, not {}", kMostFrames, request.batch));
  }
  if (std::error_code ignored; std::filesystem::is_directory(request.input, ignored)) {
    throw UsageError(request.input + " is a folder; read its files one at a time");
  }
}

}  // namespace

/// A run whose sinks hand their frames to the caller. It has a thread of its own.
class Reader::State final : private pipeline::RunObserver {
 public:
  explicit State(const ReadRequest& request)
      : pass_on_stop_(request.stop, [this] { stop_.request_stop(); }) {
    check_read_request(request);
    pipeline::Config config = library::read_config_without_outputs(request.config);
    for (const double sigma : config.outputs.front().level_sigmas) {
      outboxes_.emplace_back(outboxes_.size(), sigma);
    }
    if (outboxes_.empty()) outboxes_.emplace_back(0, 0);

    pipeline::RunOptions options{.inputs = {request.input},
                                 .trim = request.trim,
                                 .sequence_fps = library::chosen_fps(request.fps)};
    options.make_sink = [this, frames = request.batch](const encode::SinkSetup& setup, int level,
                                                       const std::stop_token& stop) {
      return library::make_batch_sink(setup, frames, outboxes_.at(level), stop);
    };
    auto run = std::make_unique<pipeline::Run>(std::move(config), std::move(options));
    thread_ = std::jthread([this, run = std::move(run)] {
      run->execute(std::array<pipeline::RunObserver*, 1>{this}, stop_.get_token());
    });
    if (!started_.pop()) take_result();
  }

  ~State() override { stop_.request_stop(); }

  std::optional<FrameBatch> next() {
    if (result_) return std::nullopt;
    std::optional<FrameBatch> batch = outboxes_[turn_++ % outboxes_.size()].batches.pop();
    if (!batch) take_result();
    return batch;
  }

  const std::optional<RunResult>& result() const { return result_; }

 private:
  void on_start(int /*position*/, const media::Recording& /*recording*/) override {
    started_.push(true);
  }

  void on_summary(int /*position*/, const pipeline::Summary& summary) override {
    outcome_.set_value(library::to_result(summary));
    started_.close();
    for (library::Outbox& outbox : outboxes_) outbox.batches.close();
  }

  void take_result() {
    result_ = future_outcome_.get();
    if (result_->failure) std::rethrow_exception(result_->failure);
  }

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> pass_on_stop_;
  std::deque<library::Outbox> outboxes_;
  Channel<bool> started_{1};
  std::promise<RunResult> outcome_;
  std::future<RunResult> future_outcome_ = outcome_.get_future();
  std::optional<RunResult> result_;
  std::size_t turn_ = 0;
  std::jthread thread_;  ///< last, since it uses the rest
};

Reader::Reader(const ReadRequest& request) : state_(std::make_unique<State>(request)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

std::optional<FrameBatch> Reader::next() { return state_->next(); }

const std::optional<RunResult>& Reader::result() const { return state_->result(); }

}  // namespace framepipe
