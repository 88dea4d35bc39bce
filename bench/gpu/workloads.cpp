#include "bench/gpu/workloads.h"

#include <fmt/core.h>

#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "tests/reference/pictures.h"

namespace framepipe::bench {
namespace {

constexpr double kWideEpsilon = 0.1725;

int radius_of(const NumberList& taps) { return static_cast<int>(taps.size()) / 2; }

NumberList taps_of(double sigma, double epsilon) {
  return kernels::gaussian_taps(sigma, epsilon, {}, 0).x;
}

/// The whole window of a separable filter, times `gain`.
NumberRows window_of(const NumberList& taps, double gain = 1) {
  NumberRows weights(taps.size(), taps);
  for (std::size_t y = 0; y < taps.size(); ++y) {
    for (double& weight : weights[y]) weight *= gain * taps[y];
  }
  return weights;
}

Ways joined(Ways ways, const Ways& more) {
  ways.insert(ways.end(), more.begin(), more.end());
  return ways;
}

/// A peer's general filters may beat the ones that it has for a blur.
Ways general_ways(Peer& peer, const NumberList& taps) {
  if (radius_of(taps) > kMaxOnePassRadius) return peer.separable(taps);
  return joined(peer.separable(taps), peer.convolve(window_of(taps)));
}

auto gaussian_ways(const NumberList& sigmas, double epsilon) {
  return [=](Peer& peer) {
    std::vector<Ways> outputs;
    for (const double sigma : sigmas) {
      const NumberList taps = taps_of(sigma, epsilon);
      outputs.push_back(joined(peer.gaussian(sigma, taps), general_ways(peer, taps)));
    }
    return outputs;
  };
}

Workload five_sigmas(double epsilon) {
  const pipeline::StageUse stage = use_stage("pyramid", {{"epsilon", epsilon}});
  return {fmt::format("five sigmas, epsilon {}", epsilon), stage,
          gaussian_ways(stage.arguments.list("sigmas"), epsilon)};
}

Workload one_gaussian(double sigma, double epsilon) {
  return {fmt::format("gaussian, radius {}", radius_of(taps_of(sigma, epsilon))),
          use_stage("gaussian", {{"sigma", sigma}, {"epsilon", epsilon}}),
          gaussian_ways({sigma}, epsilon)};
}

Workload equalize(const std::string& name, bool on_sky) {
  return {name, use_stage("equalize"),
          [](Peer& peer) { return std::vector<Ways>{peer.equalize()}; }, on_sky};
}

Workload clahe() {
  const pipeline::StageUse stage = use_stage("clahe");
  return {"clahe", stage, [arguments = stage.arguments](Peer& peer) {
            const NumberList& tiles = arguments.list("tiles");
            return std::vector<Ways>{peer.clahe(
                arguments.number("clip"), static_cast<int>(tiles[0]), static_cast<int>(tiles[1]))};
          }};
}

Workload box(int radius) {
  const NumberList taps(2 * radius + 1, 1.0 / (2 * radius + 1));
  return {fmt::format("box, radius {}", radius),
          use_stage("box", {{"radius", static_cast<double>(radius)}}), [=](Peer& peer) {
            return std::vector<Ways>{joined(peer.box(radius), general_ways(peer, taps))};
          }};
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
          [weights](Peer& peer) { return std::vector<Ways>{peer.convolve(weights)}; }};
}

/// It is linear, so a peer with no call for it can convolve.
Workload unsharp() {
  const pipeline::StageUse stage = use_stage("unsharp");
  const double sigma = stage.arguments.number("sigma");
  const double amount = stage.arguments.number("amount");
  const NumberList taps = taps_of(sigma, stages::kDefaultEpsilon);
  const int radius = radius_of(taps);
  NumberRows weights = window_of(taps, -amount);
  weights[radius][radius] += 1 + amount;
  return {"unsharp", stage, [=](Peer& peer) {
            return std::vector<Ways>{
                joined(peer.unsharp(sigma, radius, amount), peer.convolve(weights))};
          }};
}

}  // namespace

pipeline::StageUse use_stage(const std::string& name, const std::map<std::string, Value>& values) {
  const stages::Stage& stage = pipeline::stage_named(name);
  pipeline::StageUse use{&stage, Arguments(stage.parameters), name};
  for (const auto& [key, value] : values) use.arguments.set(key, value);
  return use;
}

std::vector<Workload> all_workloads() {
  return {
      five_sigmas(kWideEpsilon),
      five_sigmas(stages::kDefaultEpsilon),
      one_gaussian(1.6, kWideEpsilon),
      one_gaussian(1.6, stages::kDefaultEpsilon),
      equalize("equalize, footage", /*on_sky=*/false),
      equalize("equalize, flat sky", /*on_sky=*/true),
      clahe(),
      box(1),
      box(7),
      box(31),
      box(63),
      box(255),
      convolve(3),
      convolve(5),
      convolve(7),
      convolve(25),
      {"dwt 9-7, 3 levels", use_stage("dwt")},
      {"denoise, 3 levels", use_stage("denoise")},
      unsharp(),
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
