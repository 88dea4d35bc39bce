#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stages/stage.h"
#include "tests/reference/pictures.h"
#include "tests/stages/clip.h"

namespace framepipe::test {

using reference::Content;
using Settings = std::map<std::string, Value>;

/// Fails the test unless `action` throws a UsageError whose message holds `words`.
void expect_usage_error(const std::function<void()>& action, const std::string& words);

/// Runs operators as a scheduler does, on the back end that is its parameter.
class StageTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  Device& device() { return *device_; }
  reference::Random& random() { return random_; }
  stages::Positions& positions() { return positions_; }

  Clip make_clip(const FrameFormat& format, int frames = 2, Content content = Content::kNoise);

  /// Calls `body` with a clip of each common pixel format at each of a few sizes from 1x1, until a
  /// call fails.
  void for_each_format(const std::function<void(const Clip&)>& body);

  std::unique_ptr<stages::Operator> create(const std::string& stage, const Settings& settings,
                                           const std::vector<FrameFormat>& inputs);

  /// Fails the test unless making the stage gives a UsageError whose message holds `words`.
  void expect_refused(const std::string& stage, const Settings& settings, const FrameFormat& input,
                      const std::string& words);

  /// Queues all the batches, on three streams in turn, before it waits for any. Outputs, scratch
  /// and the padding of rows start poisoned.
  std::vector<Clip> run(stages::Operator& op, const std::vector<Clip>& inputs,
                        int batch_frames = 8);

  /// As that, for a whole stage, with the executor that serves its meter, window or selector.
  std::vector<Clip> run_levels(const std::string& stage, const Settings& settings,
                               const Clip& input, int batch_frames = 8);

  /// The first of those levels.
  Clip run(const std::string& stage, const Settings& settings, const Clip& input,
           int batch_frames = 8);

  Buffer poisoned(std::size_t bytes);
  Batch poisoned_batch(const FrameFormat& format, std::vector<FrameInfo> frames);
  Batch upload(const Clip& clip);
  Clip download(const Batch& batch);
  Stream& stream(std::size_t index = 0) { return *streams_[index % streams_.size()]; }

 private:
  BufferPool poisoned_pool();

  std::unique_ptr<Device> device_;
  std::vector<std::unique_ptr<Stream>> streams_;
  reference::Random random_{2024};
  stages::Positions positions_;
};

}  // namespace framepipe::test

/// Runs each test of a suite twice, as `/cpu` and `/cuda`.
#define FRAMEPIPE_ON_BOTH_BACKENDS(Suite)                           \
  INSTANTIATE_TEST_SUITE_P(                                         \
      Stage, Suite, testing::Values(Backend::kCpu, Backend::kCuda), \
      [](const auto& backend) { return backend.param == Backend::kCpu ? "cpu" : "cuda"; })
