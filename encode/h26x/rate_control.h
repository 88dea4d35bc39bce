#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "encode/h26x/group.h"

namespace framepipe::encode::h26x {

/// Gives each picture its quantizer. `crf` alone gives them all the same, since the look-ahead's
/// offsets already move bits to where they count. To meet a `bitrate`, a model predicts each
/// picture's size from the look-ahead's costs, and the real sizes correct the model.
///
/// A group's real size is used only once a fixed number of later groups have been planned. So the
/// stream is the same however many are really in flight.
class RateControl {
 public:
  explicit RateControl(const Settings& settings);

  /// The most groups that may be planned and not yet reported when `plan` is called.
  int most_unreported() const;

  /// Sets the quantizers of the next group.
  void plan(Group& group);

  /// Takes the pictures of the oldest group that has not been reported.
  void report(std::span<const CodedPicture> pictures);

 private:
  /// I-frames, P-frames and B-frames miss the model by different factors.
  static constexpr int kTypes = 3;

  using ByType = std::array<double, kTypes>;

  /// Counts of cells by the type of their picture and their class of cost.
  struct Content {
    std::array<std::array<double, FrameCosts::kClasses>, kTypes> cells{};
    double frames = 0;

    ByType model_bits(double qp) const;
    /// Whether its pictures of some type cost several times as much as those of `other`.
    bool is_far_harder_than(const Content& other) const;
  };

  struct PlannedGroup {
    std::vector<PictureType> types;
    ByType model_bits{};
    ByType real_bits{};
    bool corrects_model = true;
  };

  void start_afresh();
  void remember(const Content& group);
  double expected_credit() const;
  double steady_qp(const Content& group, double credit) const;
  double qp_for(const Content& content, double bits) const;
  double corrected(const ByType& model_bits) const;
  double credit_after(double credit, double bits, std::size_t frames) const;
  void learn_from_oldest();

  Settings settings_;
  double bits_per_frame_;
  double buffer_bits_;
  Content recent_;
  ByType recent_model_bits_{};
  ByType recent_real_bits_{};
  /// The bits that the rate has allowed less those spent, up to the last group learnt from.
  double credit_ = 0;
  std::deque<PlannedGroup> planned_;  ///< and not yet learnt from
  std::size_t reported_ = 0;          ///< of those
  int groups_planned_ = 0;            ///< since the last fresh start
};

}  // namespace framepipe::encode::h26x
