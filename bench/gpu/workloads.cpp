#include "bench/gpu/workloads.h"

#include <fmt/core.h>

#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "tests/reference/pictures.h"

namespace framepipe::bench {
namespace {

constexpr double kWideEpsilon = 0.1725;

auto gaussian_peers(const NumberList& sigmas, double epsilon) {
  return [=](Peers& peers) {
    PeerChoices choices;
    for (const double sigma : sigmas)
      choices.push_back(peers.gaussian(kernels::gaussian_taps(sigma, epsilon, {}, 0).x));
    return choices;
  };
}

Workload five_sigmas(double epsilon) {
  const pipeline::StageUse stage = use_stage("pyramid", {{"epsilon", epsilon}});
  return {fmt::format("five sigmas, epsilon {}", epsilon), stage,
          gaussian_peers(stage.arguments.list("sigmas"), epsilon)};
}

Workload one_gaussian(double sigma, double epsilon) {
  return {fmt::format("gaussian, radius {}",
                      kernels::gaussian_taps(sigma, epsilon, {}, 0).x.size() / 2),
          use_stage("gaussian", {{"sigma", sigma}, {"epsilon", epsilon}}),
          gaussian_peers({sigma}, epsilon)};
}

Workload box(int radius, bool with_peer) {
  Workload workload{fmt::format("box, radius {}", radius),
                    use_stage("box", {{"radius", static_cast<double>(radius)}})};
  if (with_peer)
    workload.peers = [radius](Peers& peers) { return PeerChoices{{peers.box(radius)}}; };
  return workload;
}

/// Random weights of both signs that sum to 1: neither separable nor whole.
Workload convolve(int side) {
  reference::Random random(side);
  NumberRows weights(side, NumberList(side));
  double sum = 0;
  for (NumberList& row : weights) {
    for (double& weight : row) sum += weight = random.real(-0.5, 1);
  }
  for (NumberList& row : weights) {
    for (double& weight : row) weight /= sum;
  }
  return {fmt::format("convolve, side {}", side), use_stage("convolve", {{"kernel", weights}}),
          [weights](Peers& peers) { return PeerChoices{{peers.convolve(weights)}}; }};
}

}  // namespace

pipeline::StageUse use_stage(const std::string& name, const std::map<std::string, Value>& values) {
  const stages::Stage& stage = pipeline::stage_named(name);
  pipeline::StageUse use{&stage, Arguments(stage.parameters), name};
  for (const auto& [key, value] : values) use.arguments.set(key, value);
  return use;
}

std::vector<Workload> all_workloads() {
  const auto equalize_peers = [](Peers& peers) { return PeerChoices{{peers.equalize()}}; };
  return {
      five_sigmas(kWideEpsilon),
      five_sigmas(stages::kDefaultEpsilon),
      one_gaussian(1.6, kWideEpsilon),
      one_gaussian(1.6, stages::kDefaultEpsilon),
      {"equalize, footage", use_stage("equalize"), equalize_peers},
      {"equalize, flat sky", use_stage("equalize"), equalize_peers, true},
      {"clahe", use_stage("clahe")},
      box(1, true),
      box(7, true),
      box(31, true),
      box(63, false),  // NPP would take minutes
      box(255, false),
      convolve(3),
      convolve(5),
      convolve(7),
      convolve(25),
      {"dwt 9-7, 3 levels", use_stage("dwt")},
      {"denoise, 3 levels", use_stage("denoise")},
      {"unsharp", use_stage("unsharp")},
      {.name = "dehaze, a frame", .stage = use_stage("dehaze"), .color = ColorTags{}},
      {.name = "adjust, a frame",
       .stage = use_stage(
           "adjust",
           {{"exposure", 0.3}, {"contrast", 1.1}, {"saturation", 1.2}, {"temperature", 5500.0}}),
       .color = ColorTags{}},
      {.name = "automatic adjust, a frame",
       .stage = use_stage("adjust", {{"brighten", 1.0}, {"white_balance", "auto"}}),
       .color = ColorTags{}},
      {.name = "tonemap, an HLG frame",
       .stage = use_stage("tonemap"),
       .color = ColorTags{.matrix = ColorTags::kBt2020, .transfer = ColorTags::kHlgTransfer}}};
}

}  // namespace framepipe::bench
