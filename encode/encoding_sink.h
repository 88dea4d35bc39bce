#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "encode/codec/encoder.h"
#include "encode/losses.h"
#include "encode/sink.h"

namespace framepipe {

/// A sink that takes whatever frames its encoder does.
class EncodingSink : public Sink {
 public:
  const FrameFormat& format() const final { return encoder_->format(); }
  MemorySpace space() const final { return encoder_->space(); }
  MemoryDemand memory_demand() const final { return encoder_->memory_demand(); }
  void grant_memory(MemoryAmount granted) final { encoder_->grant_memory(granted); }
  std::string encoder_name() const final { return encoder_->name(); }
  std::vector<DroppedStream> dropped_streams() const final { return losses_.list(); }

 protected:
  EncodingSink(const SinkSetup& setup, std::unique_ptr<Encoder> encoder)
      : losses_(setup.path, setup.recording), encoder_(std::move(encoder)) {}

  Losses& losses() { return losses_; }
  Encoder& encoder() { return *encoder_; }

 private:
  Losses losses_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace framepipe
