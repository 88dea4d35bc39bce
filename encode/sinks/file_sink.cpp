#include "encode/sinks/file_sink.h"

#include <fmt/core.h>

#include <utility>

#include "core/log.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {

void FileSink::commit() {
  try {
    commit_companions();
    commit_file(*file_);
  } catch (const Error& error) {
    // The output is whole and may have taken hours, so a failed rename must not cost it.
    if (!file_->keep_as_partial()) throw;
    throw Error(
        fmt::format("{}; the output stays as {}", error.what(), partial_path(path()).string()));
  }
}

void FileSink::drain_empty(Ending ending) const {
  if (ending == Ending::kComplete) throw Error("no frames to write to " + path().string());
}

void FileSink::commit_file(OutputFile& output) {
  if (output.commit()) names_taken_.push_back(output.path());
}

EncodingSink::EncodingSink(const SinkSetup& setup, EncoderOrder order)
    : FileSink(setup),
      order_(std::move(order)),
      device_(setup.device),
      chosen_(order_.choice.open(order_.request, device_, order_.keep_software)) {}

bool EncodingSink::drop_stand_in(const std::string& reason) {
  if (!chosen_.is_stand_in) return false;
  const av::CallScope scope;
  log::info("{}: encoding in software, and not with {}: {}", path().string(), encoder().name(),
            reason);
  chosen_ = order_.choice.open(order_.request, device_, reason);
  return true;
}

void EncodingSink::open() {
  encoder().start(granted_.value_or(memory_demand().least));
  open_output();
}

}  // namespace framepipe::encode
