#pragma once

#include <memory>
#include <stop_token>

#include "core/channel.h"
#include "encode/sink.h"
#include "framepipe/reader.h"

namespace framepipe::library {

/// Where one level's batches wait for the caller.
struct Outbox {
  Outbox(int level_index, double level_sigma) : level(level_index), sigma(level_sigma) {}

  int level;
  double sigma;
  Channel<FrameBatch> batches{1};
};

/// Gathers frames into batches of `batch_frames`, in memory that the caller may keep. `stop` closes
/// the outbox, and so ends a wait for the caller.
std::unique_ptr<encode::Sink> make_batch_sink(const encode::SinkSetup& setup, int batch_frames,
                                              Outbox& outbox, const std::stop_token& stop);

}  // namespace framepipe::library
