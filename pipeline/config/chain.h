#pragma once

#include <string>
#include <vector>

#include "framepipe/error.h"
#include "pipeline/config/yaml.h"
#include "stages/stage.h"

namespace framepipe::pipeline {

inline constexpr std::size_t kMaxChainStages = 64;
inline constexpr std::size_t kMaxLevels = 64;

/// One entry of a chain, with checked arguments.
struct StageUse {
  const stages::Stage* stage = nullptr;
  Arguments arguments;
  std::string place;  ///< where it was written, for messages: `flight.yaml:3`

  /// Throws a UsageError that names the place and the stage.
  [[noreturn]] void fail(std::string_view message) const;

  /// Makes the stage's operator. A UsageError from the stage is rethrown with the place added.
  std::unique_ptr<stages::Operator> create(std::span<const FrameFormat> inputs, Device& device,
                                           double frame_rate = kDefaultFps,
                                           const stages::Positions& positions = {}) const;

  /// Does the same for the meter, if `Stage::create_meter` is set.
  std::unique_ptr<stages::Operator> create_meter(const FrameFormat& input, Device& device,
                                                 double frame_rate) const;
};

using Chain = std::vector<StageUse>;

/// Finds a stage by its name, in any letter case. Throws a UsageError that gives the nearest name.
const stages::Stage& stage_named(std::string_view name);

/// The `chain` of a config or an output, which may have none. Throws a UsageError.
Chain read_chain(const ConfigNode& owner);

/// Checks the order of the stages of `shared` and then `own`, which needs no input. Returns the
/// blur of each level that they end in; none if they end in no levels.
std::vector<double> check_chain(const Chain& shared, const Chain& own = {});

}  // namespace framepipe::pipeline
