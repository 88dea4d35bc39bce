#include "encode/h26x/rate_control.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>

namespace framepipe::encode::h26x {
namespace {

// The look-ahead's offsets take a cell well below its picture's quantizer, or above it.
constexpr double kLowestQp = -6;
constexpr double kHighestQp = 70;

/// The quantizer that gives about the quality of x264 or x265 at the same `crf`. As there, a frame
/// that is shown for longer gets a finer one.
double qp_of_crf(double crf, const Settings& settings) {
  // The look-ahead's offsets mostly take these back.
  const double qp = settings.standard == Standard::kHevc ? 1.08 * crf + 5.7 : crf + 7;
  return qp + 2.4 * std::log2(std::clamp(settings.frame_rate.value(), 1.0, 100.0) / 25);
}

/// A key frame is leaned on for longer than the look-ahead can see.
double qp_offset_of(const Picture& picture, int gop) {
  return picture.type == PictureType::kI && gop > 1 ? -2 : 0;
}

/// The finest quantizer that the model is trusted with. The look-ahead works at half size and sees
/// little of the noise, so until real sizes are known, a fine one can take ten times the estimate.
double finest_trusted_qp(int groups_planned) { return 24 - 6.0 * groups_planned; }

/// A first key frame has no others to share its bits with yet, so it takes those of this many.
double frames_per_key_frame(const Settings& settings) {
  constexpr double kSeconds = 0.4;
  return std::min<double>(settings.gop, kSeconds * settings.frame_rate.value());
}

/// What a cell takes whose class is `excess` above the quantizer. This is the shape of the rate of
/// a Gaussian source: next to nothing below the step, and then a fixed amount for each doubling.
double cell_bits(double excess) {
  constexpr double kBitsPerDoubling = 100;
  constexpr double kKnee = 32;
  constexpr double kLeastBits = 0.05;
  return kLeastBits + kBitsPerDoubling / 1.5 * std::log2(1 + std::exp2((excess - kKnee) / 4));
}

}  // namespace

RateControl::ByType RateControl::Content::model_bits(double qp) const {
  ByType bits{};
  for (int cost_class = 0; cost_class < FrameCosts::kClasses; ++cost_class) {
    const double each = cell_bits(cost_class - qp);
    for (int type = 0; type < kTypes; ++type) bits[type] += cells[type][cost_class] * each;
  }
  return bits;
}

bool RateControl::Content::is_far_harder_than(const Content& other) const {
  constexpr double kFourfold = 12;
  const auto mean_class = [](const auto& counts) -> std::optional<double> {
    double count = 0;
    double sum = 0;
    for (int i = 0; i < FrameCosts::kClasses; ++i) {
      count += counts[i];
      sum += i * counts[i];
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  };
  for (int type = 0; type < kTypes; ++type) {
    const std::optional<double> ours = mean_class(cells[type]);
    const std::optional<double> theirs = mean_class(other.cells[type]);
    if (ours && theirs && *ours > *theirs + kFourfold) return true;
  }
  return false;
}

RateControl::RateControl(const Settings& settings)
    : settings_(settings),
      bits_per_frame_(static_cast<double>(settings.bitrate.value_or(0)) /
                      settings.frame_rate.value()),
      buffer_bits_(static_cast<double>(settings.bitrate.value_or(0)) * Settings::kBufferSeconds) {}

int RateControl::most_unreported() const {
  if (!settings_.bitrate) return INT_MAX;
  if (settings_.zero_delay) return 0;
  // The model starts out knowing nothing of this footage, so the first sizes are waited for.
  return std::min(groups_planned_ / 3, settings_.crf ? 3 : 5);
}

void RateControl::plan(Group& group) {
  double qp = settings_.crf ? qp_of_crf(*settings_.crf, settings_) : kLowestQp;
  if (settings_.bitrate) {
    while (std::ssize(planned_) > most_unreported()) learn_from_oldest();
    Content content{.frames = static_cast<double>(group.pictures.size())};
    PlannedGroup planned;
    for (const Picture& picture : group.pictures) {
      planned.types.push_back(picture.type);
      for (int i = 0; i < FrameCosts::kClasses; ++i)
        content.cells[static_cast<int>(picture.type)][i] += picture.costs.classes[i];
    }
    const double credit = expected_credit();
    if (content.is_far_harder_than(recent_)) start_afresh();
    remember(content);
    if (!settings_.crf) qp = finest_trusted_qp(groups_planned_);
    qp = std::max(qp, steady_qp(content, credit));
    planned.model_bits = content.model_bits(qp);
    planned_.push_back(std::move(planned));
    ++groups_planned_;
  }
  for (Picture& picture : group.pictures)
    picture.qp = static_cast<int>(std::lround((qp + qp_offset_of(picture, settings_.gop)) * kOne));
}

/// What black or frozen frames have taught would make the footage after them take many times the
/// rate. Only the credit is kept.
void RateControl::start_afresh() {
  recent_ = {};
  recent_model_bits_ = {};
  recent_real_bits_ = {};
  for (PlannedGroup& planned : planned_) planned.corrects_model = false;
  groups_planned_ = 0;
}

void RateControl::remember(const Content& group) {
  constexpr double kSecondsRemembered = 3;
  const double kept = std::exp(-group.frames / (kSecondsRemembered * settings_.frame_rate.value()));
  recent_.frames = kept * recent_.frames + group.frames;
  for (int type = 0; type < kTypes; ++type) {
    for (int i = 0; i < FrameCosts::kClasses; ++i)
      recent_.cells[type][i] = kept * recent_.cells[type][i] + group.cells[type][i];
  }
}

double RateControl::expected_credit() const {
  double credit = credit_;
  for (const PlannedGroup& planned : planned_)
    credit = credit_after(credit, corrected(planned.model_bits), planned.types.size());
  return credit;
}

/// The quantizer at which recent footage would take the rate, bent to pay back what is owed.
double RateControl::steady_qp(const Content& group, double credit) const {
  // Under a ceiling the credit stops at 0, where the decoder's buffer is full. It aims for half.
  const double surplus = settings_.crf ? credit + buffer_bits_ / 2 : credit;
  const double share = std::clamp(1 + surplus / buffer_bits_, 0.4, 2.0);
  const double frames = std::max(recent_.frames, frames_per_key_frame(settings_));
  const double qp = qp_for(recent_, share * bits_per_frame_ * frames);
  // No group may take so much of the buffer that an error of the model would empty it.
  const double left = std::clamp(buffer_bits_ + credit, 0.0, buffer_bits_);
  const double room = settings_.crf ? left / 2 : std::max(left, buffer_bits_ / 4);
  return std::max(qp,
                  qp_for(group, room + bits_per_frame_ * group.frames * (settings_.crf ? 0.5 : 2)));
}

double RateControl::qp_for(const Content& content, double bits) const {
  double low = kLowestQp;
  double high = kHighestQp;
  while (high - low > 0.05) {
    const double middle = (low + high) / 2;
    (corrected(content.model_bits(middle)) > bits ? low : high) = middle;
  }
  return high;
}

double RateControl::corrected(const ByType& model_bits) const {
  double bits = 0;
  double factor = 1;  // A type that has not been seen yet takes the one before it.
  for (int type = 0; type < kTypes; ++type) {
    if (recent_model_bits_[type] > 0) factor = recent_real_bits_[type] / recent_model_bits_[type];
    bits += factor * model_bits[type];
  }
  return bits;
}

double RateControl::credit_after(double credit, double bits, std::size_t frames) const {
  const double next = credit + bits_per_frame_ * static_cast<double>(frames) - bits;
  return settings_.crf ? std::min(next, 0.0) : next;
}

void RateControl::report(std::span<const CodedPicture> pictures) {
  if (!settings_.bitrate) return;
  PlannedGroup& planned = planned_.at(reported_++);
  for (std::size_t i = 0; i < pictures.size(); ++i)
    planned.real_bits[static_cast<int>(planned.types[i])] +=
        8.0 * static_cast<double>(pictures[i].bytes.size());
}

void RateControl::learn_from_oldest() {
  constexpr double kKept = 0.6;
  const PlannedGroup& planned = planned_.front();
  double bits = 0;
  for (int type = 0; type < kTypes; ++type) {
    bits += planned.real_bits[type];
    if (planned.real_bits[type] == 0 || !planned.corrects_model) continue;
    recent_model_bits_[type] = kKept * recent_model_bits_[type] + planned.model_bits[type];
    recent_real_bits_[type] = kKept * recent_real_bits_[type] + planned.real_bits[type];
  }
  credit_ = credit_after(credit_, bits, planned.types.size());
  planned_.pop_front();
  --reported_;
}

}  // namespace framepipe::encode::h26x
