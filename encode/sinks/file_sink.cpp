#include "encode/sinks/file_sink.h"

#include <fmt/core.h>

#include <utility>

#include "framepipe/error.h"

namespace framepipe {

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

EncodingSink::EncodingSink(const SinkSetup& setup, ChosenEncoder chosen)
    : FileSink(setup),
      chosen_(std::move(chosen)),
      granted_(chosen_.encoder->memory_demand().least) {}

void EncodingSink::open() {
  encoder().start(granted_);
  open_output();
}

}  // namespace framepipe
