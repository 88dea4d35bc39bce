#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "media/framing.h"
#include "pipeline/config/chain.h"

namespace framepipe::pipeline {

/// The operators that one input format needs for its chains and outputs, and how they connect.
class Graph {
 public:
  /// A place between operators where there is a batch: the input, or one level of a stage's result.
  using Slot = int;
  static constexpr Slot kInput = 0;

  struct Step {
    int stage = 0;  ///< in `stage_names`; the levels of one stage share it
    std::unique_ptr<stages::Operator> op;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;

    /// The operator, if it is of that kind; else null.
    stages::Meter* meter() const { return dynamic_cast<stages::Meter*>(op.get()); }
    stages::Selector* selector() const { return dynamic_cast<stages::Selector*>(op.get()); }
  };

  /// What the windows and selectors between the input and a slot do to the flow of frames.
  struct Timing {
    double frame_rate = 0;
    double selection_seconds = 0;  ///< one frame is kept in this time; 0 if no time is set
    int frames_held = 0;           ///< the most that have gone in and are yet to come out
    bool is_selected = false;      ///< a selector holds each frame until its group ends
  };

  /// Frames that leave the graph.
  struct Tap {
    Slot slot = kInput;
    FrameFormat format;
    MemorySpace space = MemorySpace::kHost;
    int planes = 0;  ///< the rest are not downloaded
  };

  Graph(const FrameFormat& input, Device& device, double frame_rate = kDefaultFps,
        stages::Positions positions = {});

  /// Adds a checked chain after `levels`, and returns the levels that it ends in. Throws a
  /// UsageError if a stage does not suit its input.
  std::vector<Slot> append(std::span<const StageUse> chain, std::vector<Slot> levels = {kInput});

  /// Adds the hidden stages that `plan_conversions` gives, unless they are there already.
  Slot convert(Slot from, const FrameFormat& to);

  /// Has the executor deliver the frames of `wanted.slot` as described, converted if need be.
  void add_tap(Tap wanted);

  Device& device() const { return device_; }
  const FrameFormat& format(Slot slot) const { return formats_[slot]; }
  const Timing& timing(Slot slot) const { return timings_[slot]; }

  /// The part of the input's picture that a slot shows. Empty if it is not one view of it, as a
  /// mosaic or a wavelet's bands are not.
  std::optional<media::Framing> framing(Slot slot) const;

  int slot_count() const { return static_cast<int>(formats_.size()); }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Tap>& taps() const { return taps_; }
  const std::vector<std::string>& stage_names() const { return stage_names_; }

 private:
  struct Converted {
    Slot from;
    FrameFormat format;
    Slot result;
  };

  std::vector<Slot> add_stage(const StageUse& use, std::vector<Slot> levels);
  std::vector<Slot> add_step(int stage, std::unique_ptr<stages::Operator> op,
                             std::vector<Slot> inputs);

  Device& device_;
  stages::Positions positions_;
  std::vector<FrameFormat> formats_;                     ///< of each slot
  std::vector<Timing> timings_;                          ///< of each slot
  std::vector<std::optional<media::Framing>> framings_;  ///< of each slot
  std::vector<Step> steps_;
  std::vector<Tap> taps_;
  std::vector<Converted> converted_;
  std::vector<std::string> stage_names_;
};

}  // namespace framepipe::pipeline
