#include "decode/input.h"

#include <fmt/core.h>

#include <utility>

#include "decode/source.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe {
namespace {

class FfmpegInput final : public Input {
 public:
  explicit FfmpegInput(const InputOptions& options) : opened_(options) {}

  const Recording& recording() const override { return opened_.recording; }

  std::unique_ptr<FrameSource> decode(Device& device, const DecodeOptions& options,
                                      PacketHandler on_packet) override {
    return decode::make_source(opened_, decode::choose_strategy(opened_, device, options),
                               std::move(on_packet));
  }

 private:
  decode::OpenedInput opened_;
};

}  // namespace

std::unique_ptr<Input> open_input(const InputOptions& options) {
  const av::CallScope scope;
  try {
    return std::make_unique<FfmpegInput>(options);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}",
                            options.path == "-" ? "standard input" : options.path,
                            options.stop.stop_requested() ? "interrupted" : error.what()));
  }
}

}  // namespace framepipe
