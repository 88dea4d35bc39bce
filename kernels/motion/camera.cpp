#include "kernels/motion/camera.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <random>

#include "kernels/common/math.h"
#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {
namespace {

/// A frame of this size still gives about a thousand votes, whose errors mostly cancel.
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
template <std::size_t N>
std::array<double, N> solve_normal_equations(std::array<std::array<double, N + 1>, N> rows) {
  for (std::size_t pivot = 0; pivot < N; ++pivot) {
    for (std::size_t row = 0; row < N; ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = 0; column <= N; ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  std::array<double, N> solution{};
  for (std::size_t row = 0; row < N; ++row) solution[row] = rows[row][N] / rows[row][row];
  return solution;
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

/// The terms that a homography adds to the vector of a similar flow: two each of shift, slope,
/// shear and keystone.
using PerspectiveTerms = std::array<double, 8>;

/// What each term does to a vote's vector. Places are counted in units of `radius`.
std::array<Offset, 8> perspective_effects(const Vote& vote, float radius) {
  const float x = vote.place.real() / radius;
  const float y = vote.place.imag() / radius;
  const Offset before = (vote.place + vote.vector) / radius;
  return {{{1, 0}, {0, 1}, {x, y}, {-y, x}, {x, -y}, {y, x}, -before * x, -before * y}};
}

/// Refines `flow`, whose usual miss is `miss`, in the same way as `refit`. Under a tilted camera
/// near ground moves faster than far, and a similar flow follows only one part of it.
PerspectiveTerms fit_perspective(std::span<const Vote> votes, const SimilarFlow& flow, float miss,
                                 float radius) {
  constexpr int kRefits = 4;
  constexpr std::size_t kEnoughVotes = 200;
  constexpr std::size_t kTerms = PerspectiveTerms().size();
  // An odd stride does not fall into step with the columns, whose number is mostly even.
  const std::size_t stride = votes.size() / kEnoughVotes | 1U;
  PerspectiveTerms terms{};
  for (int refit = 0; refit < kRefits; ++refit) {
    std::array<std::array<double, kTerms + 1>, kTerms> sums{};
    WeightedMean disagreement;
    for (std::size_t i = 0; i < votes.size(); i += stride) {
      const std::array<Offset, kTerms> effects = perspective_effects(votes[i], radius);
      Vote rest = votes[i];
      for (std::size_t term = 0; term < kTerms; ++term)
        rest.vector -= effects[term] * static_cast<float>(terms[term]);
      disagreement.add(1 - rest.agreement(flow, miss), rest.weight);
      const float agreement = rest.agreement(flow, kMissesTolerated * miss);
      const Offset own = rest.miss(flow);
      for (std::size_t row = 0; row < kTerms; ++row) {
        const Offset seen = rest.weight * agreement * agreement * rest.weighed(effects[row]);
        for (std::size_t column = row; column <= kTerms; ++column) {
          const Offset other = column < kTerms ? effects[column] : own;
          sums[row][column] += seen.real() * other.real() + seen.imag() * other.imag();
        }
      }
    }
    // What the votes cannot show, as when they all lie in one strip, is left as the flow has it.
    const double pull = 1e-4 * (sums[0][0] + sums[1][1]) + 1e-12;
    for (std::size_t row = 0; row < kTerms; ++row) {
      for (std::size_t column = 0; column < row; ++column) sums[row][column] = sums[column][row];
      sums[row][row] += pull;
      sums[row][kTerms] -= pull * terms[row];
    }
    const PerspectiveTerms step = solve_normal_equations(sums);
    for (std::size_t term = 0; term < kTerms; ++term) terms[term] += step[term];
    miss = std::max(2 * disagreement.get() * miss, kLeastMiss);
  }
  return terms;
}

/// In the frame's pixels, of which the tracked level's are `scale`.
Homography with_perspective(const CameraMotion& motion, const PerspectiveTerms& terms,
                            double radius, double scale) {
  const FramePoint shift = motion.shift + FramePoint(terms[0], terms[1]) * scale;
  const std::complex<double> turn = motion.turn + FramePoint(terms[2], terms[3]) / radius;
  const std::complex<double> shear = FramePoint(terms[4], terms[5]) / radius;
  const FramePoint keystone = FramePoint(terms[6], terms[7]) / (radius * radius * scale);
  return {{{{turn.real() + shear.real(), shear.imag() - turn.imag(), shift.real()},
            {turn.imag() + shear.imag(), turn.real() - shear.real(), shift.imag()},
            {keystone.real(), keystone.imag(), 1}}}};
}

}  // namespace

CameraTracker::CameraTracker(const FrameFormat& format, Model model)
    : search_(format, kTrackedSide), format_(format), model_(model) {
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
  CameraMotion motion{CameraMotion::Kind::kMeasured, 1.0 + FramePoint(flow.slope),
                      FramePoint(flow.shift * scale)};
  if (model_ == Model::kWithPerspective) {
    const float radius = std::max(std::abs(middle), 1.0F);
    motion.perspective =
        with_perspective(motion, fit_perspective(votes, flow, miss, radius), radius, scale);
  }
  return motion;
}

}  // namespace framepipe::kernels
