#include "pipeline/config/chain.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/cpu_device.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/names.h"

namespace framepipe::pipeline {
namespace {

void refuse_two_alternatives(const StageUse& use, const ConfigNode& parameters) {
  std::string_view given;
  for (const std::string_view name : use.stage->alternatives) {
    if (parameters.find(name) == nullptr || !use.arguments.has(std::string(name))) continue;
    if (!given.empty())
      use.fail(fmt::format("{} takes the place of {}, so give only one of them", name, given));
    given = name;
  }
}

StageUse read_stage(const ConfigNode& entry) {
  if (entry.is(ConfigNode::Kind::kMap) && entry.items.size() > 1) {
    entry.items[1].fail(fmt::format(
        "'{}' is level with the stage '{}'; indent a parameter further, or start a stage with '- '",
        entry.items[1].key, entry.items[0].key));
  }
  const bool is_bare = entry.is(ConfigNode::Kind::kScalar);
  if (!is_bare && (!entry.is(ConfigNode::Kind::kMap) || entry.items.empty())) {
    entry.fail("a stage is a name, or a name and its parameters, as in `gaussian: {sigma: 2}`");
  }
  const ConfigNode parameters =
      is_bare ? ConfigNode{.key = entry.text, .origin = entry.origin, .line = entry.line}
              : entry.items.front();
  const stages::Stage* stage = nullptr;
  try {
    stage = &stage_named(parameters.key);
  } catch (const UsageError& error) {
    parameters.fail(error.what());
  }
  StageUse use{stage, read_arguments(parameters, stage->name, stage->parameters),
               parameters.place()};
  refuse_two_alternatives(use, parameters);
  return use;
}

stages::StageOutput check_arguments(const StageUse& use) {
  if (use.stage->check == nullptr) return stages::StageOutput::kSamples;
  try {
    return use.stage->check(use.arguments);
  } catch (const UsageError& error) {
    use.fail(error.what());
  }
}

std::unique_ptr<stages::Operator> create_with(const StageUse& use,
                                              decltype(stages::Stage::create) create,
                                              const stages::StageSetup& setup) {
  try {
    return create(setup);
  } catch (const UsageError& error) {
    use.fail(error.what());
  }
}

/// Levels do not depend on the picture, so any picture tells them.
std::vector<double> levels_made_by(const StageUse& use) {
  const FrameFormat any{.width = 64, .height = 64, .model = ColorModel::kGray};
  const auto device = open_cpu_device(1);
  const auto splitter = use.create({&any, 1}, *device);
  std::vector<double> sigmas;
  for (const stages::OperatorOutput& level : splitter->outputs()) sigmas.push_back(level.sigma);
  if (sigmas.size() > kMaxLevels) {
    use.fail(fmt::format("makes {} levels, and the limit is {}", sigmas.size(), kMaxLevels));
  }
  return sigmas;
}

/// What flows between two stages.
class Flow {
 public:
  const std::vector<double>& sigmas() const { return sigmas_; }

  void pass_through(const StageUse& use) {
    check_input(use);
    coefficients_from_ =
        check_arguments(use) == stages::StageOutput::kCoefficients ? &use : nullptr;

    const stages::LevelRole role = use.stage->levels;
    if (splitter_ != nullptr &&
        (role == stages::LevelRole::kSplits || role == stages::LevelRole::kPrecedes)) {
      use.fail(
          fmt::format("cannot come after the {} at {}", splitter_->stage->name, splitter_->place));
    }
    if (role == stages::LevelRole::kJoins) sigmas_.clear();
    if (role == stages::LevelRole::kSplits) {
      splitter_ = &use;
      sigmas_ = levels_made_by(use);
    }
  }

 private:
  void check_input(const StageUse& use) const {
    const bool has_wavelet = coefficients_from_ != nullptr && coefficients_from_ != splitter_;
    if (use.stage->input == stages::StageInput::kWavelet && !has_wavelet) {
      use.fail("needs a dwt just before it");
    }
    if (use.stage->input == stages::StageInput::kSamples && coefficients_from_ != nullptr) {
      use.fail(fmt::format("cannot take the coefficients that the {} at {} makes; only {} can",
                           coefficients_from_->stage->name, coefficients_from_->place,
                           has_wavelet ? "idwt, mosaic or an output" : "mosaic or an output"));
    }
  }

  const StageUse* splitter_ = nullptr;
  const StageUse* coefficients_from_ = nullptr;
  std::vector<double> sigmas_;
};

}  // namespace

void StageUse::fail(std::string_view message) const {
  throw UsageError(fmt::format("{}: {}: {}", place, stage->name, message));
}

std::unique_ptr<stages::Operator> StageUse::create(std::span<const FrameFormat> inputs,
                                                   Device& device, double frame_rate,
                                                   const stages::Positions& positions) const {
  return create_with(*this, stage->create, {arguments, inputs, device, frame_rate, positions});
}

std::unique_ptr<stages::Operator> StageUse::create_meter(const FrameFormat& input, Device& device,
                                                         double frame_rate) const {
  return create_with(*this, stage->create_meter, {arguments, {&input, 1}, device, frame_rate});
}

const stages::Stage& stage_named(std::string_view name) {
  const stages::Stage* stage = stages::find_stage(canonical_name(name));
  if (stage == nullptr)
    throw UsageError(unknown_name("stage", name, names_of(stages::all_stages())));
  return *stage;
}

Chain read_chain(const ConfigNode& owner) {
  const ConfigNode* member = owner.find("chain");
  if (member == nullptr || member->is(ConfigNode::Kind::kNull)) return {};
  const ConfigNode& list = *member;
  if (!list.is(ConfigNode::Kind::kList)) {
    list.fail("chain must be a list of stages, each on a line that starts with '- '");
  }
  if (list.items.size() > kMaxChainStages) {
    list.fail(fmt::format("the chain has {} stages, and the limit is {}", list.items.size(),
                          kMaxChainStages));
  }
  Chain chain;
  for (const ConfigNode& entry : list.items) chain.push_back(read_stage(entry));
  return chain;
}

std::vector<double> check_chain(const Chain& shared, const Chain& own) {
  Flow flow;
  for (const StageUse& use : shared) flow.pass_through(use);
  for (const StageUse& use : own) flow.pass_through(use);
  return flow.sigmas();
}

}  // namespace framepipe::pipeline
