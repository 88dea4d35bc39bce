#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.h"
#include "core/geo_position.h"
#include "core/parameters.h"
#include "framepipe/options.h"
#include "stages/operator.h"

namespace framepipe::stages {

/// What a stage does with the levels of a pyramid.
enum class LevelRole {
  kEach,      ///< an operator for each level
  kSplits,    ///< makes levels; a path has at most one such stage
  kJoins,     ///< one operator takes all the levels
  kPrecedes,  ///< must come before any levels are made
};

/// What a stage takes.
enum class StageInput {
  kSamples,  ///< coefficients are a config error
  kWavelet,  ///< only the coefficients of a dwt
  kDrawn,    ///< samples; the plan draws coefficients first
};

/// What a stage gives.
enum class StageOutput { kSamples, kCoefficients };

/// Where an input's frames were taken. The default is for an input that does not say.
struct Positions {
  std::string input_name;  ///< for messages
  /// False if it is known before the first frame that none has a position.
  std::function<bool()> may_exist = [] { return false; };
  std::function<std::optional<GeoPosition>(const FrameInfo&)> of;
};

struct StageSetup {
  const Arguments& arguments;
  std::span<const FrameFormat> inputs;  ///< planar; one, unless the stage joins levels
  Device& device;
  /// Frames a second, to size a window that is given in seconds. Real frames may come unevenly.
  double frame_rate = kDefaultFps;
  Positions positions;

  const FrameFormat& input() const { return inputs.front(); }
};

/// A kind of stage that a config can name.
struct Stage {
  std::string_view name;
  std::string_view summary;
  ParameterTable parameters;
  /// Parameters that take each other's place. A config may give one, and an override replaces it.
  std::vector<std::string_view> alternatives;
  LevelRole levels = LevelRole::kEach;
  StageInput input = StageInput::kSamples;

  /// Checks the rules that the table cannot express, before any input is known, and says what the
  /// stage gives. Throws a UsageError. Null if there is nothing to check and the stage gives
  /// samples.
  StageOutput (*check)(const Arguments&) = nullptr;

  /// Takes checked arguments. Throws a UsageError if they do not suit the input.
  std::unique_ptr<Operator> (*create)(const StageSetup&) = nullptr;

  /// Makes the Meter that goes before the operator. Null if the stage needs no side result.
  std::unique_ptr<Operator> (*create_meter)(const StageSetup&) = nullptr;
};

/// A `create` function for an operator that is made from the setup alone.
template <typename T>
std::unique_ptr<Operator> create_operator(const StageSetup& setup) {
  return std::make_unique<T>(setup);
}

/// Every stage, in the order that help lists them.
std::span<const Stage> all_stages();

/// Lets configs name a stage that `all_stages` leaves out, such as one that a test defines. Not
/// thread-safe.
void add_unlisted_stage(Stage stage);

/// A listed or an unlisted stage; null if there is none of that name.
const Stage* find_stage(std::string_view name);

}  // namespace framepipe::stages
