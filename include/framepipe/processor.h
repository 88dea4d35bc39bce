#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "framepipe/array.h"
#include "framepipe/export.h"
#include "framepipe/options.h"

struct CUstream_st;  // what a cudaStream_t points to

namespace framepipe {

struct ProcessOptions {
  /// On a GPU, the work is queued as if on this stream, and the call need not wait for it.
  CUstream_st* stream = nullptr;
  /// Ends the call early, with only some of the frames written.
  std::stop_token stop;
};

/// Runs a chain on the caller's own frames, which are full range. It works where they are: on the
/// CPU, or on their GPU, which it makes the calling thread's current one. Use it from one thread at
/// a time.
class FRAMEPIPE_API Processor {
 public:
  /// Takes the config's shared chain, `batch`, `threads` and `max_memory`. `fps` times the frames
  /// for `select` and `smooth`. Throws a UsageError if the chain does not suit `input`.
  Processor(const ConfigSource& config, const ArrayFormat& input, double fps = kDefaultFps);
  Processor(Processor&& other) noexcept;
  Processor& operator=(Processor&& other) noexcept;
  ~Processor();

  const ArrayFormat& input() const;

  /// What the chain makes: one format, or one for each level of a pyramid.
  const std::vector<ArrayFormat>& outputs() const;
  bool makes_levels() const;

  /// The most frames that `finish` writes: one for each `select`, plus as many as each stage looks
  /// ahead.
  int most_frames_held() const;

  /// Takes the next frames of a clip. Each of `outputs` needs room for as many. Returns the number
  /// written to each, which is smaller only if the chain has a `select` or a stage that looks
  /// ahead. The frames that such a stage delays come out of later calls, or of `finish`.
  int process(const ArrayView& input, std::span<const ArrayView> outputs,
              const ProcessOptions& options = {});

  /// Ends the clip, so that the next frames begin another. Writes the frames that were held back,
  /// and returns their number.
  int finish(std::span<const ArrayView> outputs, const ProcessOptions& options = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framepipe
