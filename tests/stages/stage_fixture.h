#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/stage.h"
#include "tests/reference/pictures.h"

namespace framepipe::test {

using reference::Content;
using reference::Image;

/// A frame's planes.
using Picture = std::vector<Image>;
using Settings = std::map<std::string, Value>;

struct Clip {
  FrameFormat format;
  std::vector<Picture> frames;
  std::vector<FrameInfo> infos;

  /// Adds a frame at its place in a clip of 30 frames a second.
  void append(Picture picture);
};

/// The most that a sample may be from its exact value: rounding, and float arithmetic at 16 bits.
inline constexpr double kRounding = 0.53;

/// RGB is full range; the rest are limited.
FrameFormat format_of(const std::string& pixel_format, int width, int height);

Arguments arguments_for(const std::string& stage, const Settings& settings);

/// Fails the test, naming the frame, plane and samples, unless `got` is `expect` of each of the
/// frames of `input`.
void expect_frames(const Clip& got, const Clip& input, double tolerance,
                   const std::function<Picture(const Picture&)>& expect);

/// Fails the test unless `action` throws a UsageError whose message holds `words`.
void expect_usage_error(const std::function<void()>& action, const std::string& words);

/// Runs operators as a scheduler does, on the back end that is its parameter.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  Device& device() { return *device_; }
  reference::Random& random() { return random_; }

  Clip make_clip(const FrameFormat& format, int frames = 2, Content content = Content::kNoise);

  /// Calls `body` with a clip of each common pixel format at each of a few sizes from 1x1, until a
  /// call fails.
  void for_each_format(const std::function<void(const Clip&)>& body);

  std::unique_ptr<Operator> create(const std::string& stage, const Settings& settings,
                                   const std::vector<FrameFormat>& inputs);

  /// Queues all the batches, on three streams in turn, before it waits for any. Outputs, scratch
  /// and the padding of rows start poisoned.
  std::vector<Clip> run(Operator& op, const std::vector<Clip>& inputs, int batch_frames = 8);

  /// The first output of a stage.
  Clip run(const std::string& stage, const Settings& settings, const Clip& input,
           int batch_frames = 8);

  Buffer poisoned(std::size_t bytes);
  Batch poisoned_batch(const FrameFormat& format, std::vector<FrameInfo> frames);
  Batch upload(const Clip& clip);
  Clip download(const Batch& batch);
  Stream& stream(std::size_t index = 0) { return *streams_[index % streams_.size()]; }

 private:
  std::unique_ptr<Device> device_;
  std::vector<std::unique_ptr<Stream>> streams_;
  reference::Random random_{2024};
};

}  // namespace framepipe::test

/// Runs each test of a suite twice, as `/cpu` and `/cuda`.
#define FRAMEPIPE_ON_BOTH_BACKENDS(Suite)                           \
  INSTANTIATE_TEST_SUITE_P(                                         \
      Stage, Suite, testing::Values(Backend::kCpu, Backend::kCuda), \
      [](const auto& backend) { return backend.param == Backend::kCpu ? "cpu" : "cuda"; })
