#include "kernels/motion/camera.h"

#include <array>
#include <cmath>
#include <random>

#include "kernels/common/math.h"
#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {
namespace {

/// A thousand votes at this size place a 4K frame to within a twentieth of a pixel.
constexpr int kTrackedSide = 1024;

/// Distances here are in the pixels of the tracked level.
constexpr float kTrialTolerance = 0.5F;
constexpr float kLeastMiss = 0.05F;

/// A vote counts up to about this many usual misses. That is wide where depth or perspective keeps
/// any one motion from fitting, so that the fit does not leap between parts of the picture.
constexpr float kMissesTolerated = 3;

/// The sum of confidences that is enough to go by, as a share of the votes.
constexpr float kLeastEvidence = 0.01F;

constexpr float kLeastTrust = 0.05F;
constexpr float kTrustPace = 0.3F;

using Offset = std::complex<float>;

/// The vector at `z` is `shift + slope * z`.
struct SimilarFlow {
  Offset shift;
  Offset slope;
};

struct Vote {
  Offset place;
  Offset vector;
  float xx;
  float xy;
  float weight;
  int index;

  Offset miss(const SimilarFlow& flow) const {
    const float x = place.real();
    const float y = place.imag();
    return vector - flow.shift -
           Offset(flow.slope.real() * x - flow.slope.imag() * y,
                  flow.slope.real() * y + flow.slope.imag() * x);
  }

  /// The miss as far as the texture shows it.
  Offset weighed(Offset miss) const {
    return {xx * miss.real() + xy * miss.imag(), xy * miss.real() + (1 - xx) * miss.imag()};
  }

  /// Falls from 1 to a half, as the miss grows from nothing to `tolerance`.
  float agreement(const SimilarFlow& flow, float tolerance) const {
    const Offset own = miss(flow);
    const Offset seen = weighed(own);
    const float square = own.real() * seen.real() + own.imag() * seen.imag();
    return tolerance * tolerance / (tolerance * tolerance + std::max(square, 0.0F));
  }
};

/// The best of no motion and of some that pairs of votes propose, as in RANSAC.
SimilarFlow best_trial(std::span<const Vote> votes) {
  constexpr int kTrials = 48;
  constexpr int kJudges = 128;
  std::vector<float> weights;
  for (const Vote& vote : votes)
    weights.push_back(vote.weight + (weights.empty() ? 0 : weights.back()));
  const auto vote_at = [&](float share) -> const Vote& {
    return votes[std::lower_bound(weights.begin(), weights.end() - 1, share * weights.back()) -
                 weights.begin()];
  };
  std::array<Vote, kJudges> judges;
  for (int i = 0; i < kJudges; ++i) judges[i] = vote_at((static_cast<float>(i) + 0.5F) / kJudges);

  std::minstd_rand random;
  SimilarFlow best;
  float best_score = 0;
  for (int trial = 0; trial <= kTrials; ++trial) {
    const Vote& a = judges[random() % kJudges];
    const Vote& b = judges[random() % kJudges];
    SimilarFlow flow;
    if (trial > 0) {
      if (a.place != b.place) flow.slope = (a.vector - b.vector) / (a.place - b.place);
      flow.shift = a.vector - flow.slope * a.place;
    }
    float score = 0;
    for (const Vote& judge : judges) score += judge.agreement(flow, kTrialTolerance);
    if (score > best_score) {
      best = flow;
      best_score = score;
    }
  }
  return best;
}

/// Solves the equations whose right side is the last column. The rest must be positive definite.
std::array<double, 4> solve_normal_equations(std::array<std::array<double, 5>, 4> rows) {
  for (int pivot = 0; pivot < 4; ++pivot) {
    for (int row = 0; row < 4; ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (int column = 0; column < 5; ++column) rows[row][column] -= factor * rows[pivot][column];
    }
  }
  return {rows[0][4] / rows[0][0], rows[1][4] / rows[1][1], rows[2][4] / rows[2][2],
          rows[3][4] / rows[3][3]};
}

/// One step of least squares, in which votes count by how well they agree with `flow`. `radius` is
/// the picture's.
SimilarFlow refit(std::span<const Vote> votes, const SimilarFlow& flow, float tolerance,
                  float radius) {
  // The unknowns are the changes in the two parts of the shift, and then of the slope.
  std::array<std::array<double, 5>, 4> sums{};
  for (const Vote& vote : votes) {
    const float agreement = vote.agreement(flow, tolerance);
    const float weight = vote.weight * agreement * agreement;
    const Offset z = vote.place;
    const Offset effects[5] = {{1, 0}, {0, 1}, z, {-z.imag(), z.real()}, vote.miss(flow)};
    for (int row = 0; row < 4; ++row) {
      const Offset seen = weight * vote.weighed(effects[row]);
      for (int column = 0; column < 5; ++column) {
        sums[row][column] +=
            seen.real() * effects[column].real() + seen.imag() * effects[column].imag();
      }
    }
  }
  // What the picture cannot show, such as motion along a bare horizon, is taken to be none.
  const double doubt = 1e-3 * (sums[0][0] + sums[1][1]) + 1e-12;
  const float now[4] = {flow.shift.real(), flow.shift.imag(), flow.slope.real(), flow.slope.imag()};
  for (int row = 0; row < 4; ++row) {
    const double pull = row < 2 ? doubt / 10 : doubt * radius * radius / 100;
    sums[row][row] += pull;
    sums[row][4] -= pull * now[row];
  }
  const std::array<double, 4> step = solve_normal_equations(sums);
  return {flow.shift + Offset(step[0], step[1]), flow.slope + Offset(step[2], step[3])};
}

/// Moves `miss` toward about the median of the votes' misses, at which their mean agreement is a
/// half.
float usual_miss(std::span<const Vote> votes, const SimilarFlow& flow, float miss) {
  WeightedMean disagreement;
  for (const Vote& vote : votes) disagreement.add(1 - vote.agreement(flow, miss), vote.weight);
  return std::max(2 * disagreement.get() * miss, kLeastMiss);
}

}  // namespace

CameraTracker::CameraTracker(const FrameFormat& format)
    : search_(format, kTrackedSide), format_(format) {
  const MotionField field = search_.field_shape();
  const double share =
      std::min(std::sqrt(1.0 * MotionVotes::kMaxVotes / (field.columns * field.rows)), 1.0);
  columns_ = static_cast<int>(field.columns * share);
  rows_ = static_cast<int>(field.rows * share);
  trust_.assign(static_cast<std::size_t>(columns_) * rows_, 1);
}

std::size_t CameraTracker::scratch_bytes(int frames) const {
  return search_.scratch_bytes(frames, 1);
}

void CameraTracker::gather(Stream& stream, std::span<const Batch> frames, int first,
                           MotionVotes* votes, std::byte* scratch) const {
  const auto at_hand = static_cast<int>(frames.size());
  const FramePairs pairs{.frames = at_hand, .first = first, .count = at_hand - first, .past = 1};
  launch_each(stream, pairs.count, columns_ * rows_,
              GatherVotes{search_.run(stream, frames, pairs, scratch), columns_, rows_, votes});
}

CameraMotion CameraTracker::fit(const MotionVotes& gathered) {
  constexpr int kRefits = 6;
  if (gathered.is_cut) {
    std::fill(trust_.begin(), trust_.end(), 1);
    return {CameraMotion::Kind::kCut};
  }
  const auto scale = static_cast<float>(1 << search_.field_shape().shift);
  const auto aspect = static_cast<float>(format_.pixel_aspect());
  const Offset middle = Offset(format_.width, format_.height) / (2 * scale) - Offset(0.5F, 0.5F);
  std::vector<Vote> votes;
  float evidence = 0;
  for (int index = 0; index < std::ssize(trust_); ++index) {
    const BlockMotion& block = gathered.blocks[index];
    if (block.confidence == 0) continue;
    evidence += block.confidence;
    const float trace = block.xx + aspect * aspect * (1 - block.xx);
    votes.push_back({.place = {aspect * (block.x - middle.real()), block.y - middle.imag()},
                     .vector = {aspect * block.vector.x, block.vector.y},
                     .xx = block.xx / trace,
                     .xy = aspect * block.xy / trace,
                     .weight = block.confidence * trust_[index],
                     .index = index});
  }
  if (evidence < kLeastEvidence * static_cast<float>(trust_.size()))
    return {CameraMotion::Kind::kUnknown};

  SimilarFlow flow = best_trial(votes);
  float miss = kTrialTolerance;
  for (int i = 0; i < kRefits; ++i) {
    miss = usual_miss(votes, flow, miss);
    flow = refit(votes, flow, kMissesTolerated * miss, std::abs(middle));
  }
  for (const Vote& vote : votes) {
    float& trust = trust_[vote.index];
    trust +=
        kTrustPace * (std::max(vote.agreement(flow, kMissesTolerated * miss), kLeastTrust) - trust);
  }
  return {CameraMotion::Kind::kMeasured, 1.0 + FramePoint(flow.slope),
          FramePoint(flow.shift * scale)};
}

}  // namespace framepipe::kernels
