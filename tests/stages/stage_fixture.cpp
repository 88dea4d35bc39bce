#include "tests/stages/stage_fixture.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "framepipe/error.h"
#include "pipeline/engine/executor.h"
#include "tests/reference/frames.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

using namespace pipeline;
using namespace stages;

/// A NaN as a float, and past every depth but 8 and 16 as a sample.
constexpr std::byte kPoison{0xFF};

void extend(Clip& clip, const Clip& more) {
  clip.format = more.format;
  clip.frames.insert(clip.frames.end(), more.frames.begin(), more.frames.end());
  clip.infos.insert(clip.infos.end(), more.infos.begin(), more.infos.end());
}

StageUse checked_use(const std::string& stage, const Settings& settings) {
  const Stage& definition = *find_stage(stage);
  StageUse use{&definition, Arguments(definition.parameters), "test"};
  for (const auto& setting : settings) use.arguments.set(setting.first, setting.second);
  if (definition.check != nullptr) definition.check(use.arguments);
  return use;
}

}  // namespace

void expect_usage_error(const std::function<void()>& action, const std::string& words) {
  EXPECT_THAT(action, testing::ThrowsMessage<UsageError>(testing::HasSubstr(words)));
}

void StageTest::SetUp() {
  if (GetParam() == Backend::kCuda) {
    FRAMEPIPE_NEED_GPU();
    device_ = open_cuda_device(find_gpu(0));
  } else {
    device_ = open_cpu_device(2);
  }
  for (int i = 0; i < 3; ++i) streams_.push_back(device_->make_stream());
}

Clip StageTest::make_clip(const FrameFormat& format, int frames, Content content) {
  Clip clip{format};
  for (int frame = 0; frame < frames; ++frame) {
    Picture picture;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const PlaneShape shape = format.plane_shape(plane);
      picture.push_back(make_picture(content, shape.width, shape.height, format.depth, random_));
    }
    clip.append(picture);
  }
  return clip;
}

void StageTest::for_each_format(const std::function<void(const Clip&)>& body) {
  for (const char* name : {"yuv420p", "yuv420p10", "yuv422p12", "yuv444p16", "yuv440p9", "yuv411p",
                           "yuv410p", "yuva420p10", "gray", "gray14", "ya16", "rgb24", "rgba64"}) {
    const std::pair<int, int> sizes[] = {
        {1, 1},
        {random_.between(2, 9), random_.between(2, 9)},
        {128, 12},
        {2 * random_.between(130, 160) + 1, 2 * random_.between(5, 12) + 1}};
    for (const auto& size : sizes) {
      FrameFormat format = format_of(name, size.first, size.second);
      format.color.full_range |= random_.between(0, 2) == 0;
      format.color.matrix = random_.one_of({1, 2, 6, 9});
      format.color.chroma_location = random_.between(0, 3);
      const Content content = random_.one_of({Content::kNoise, Content::kScene, Content::kExtreme});
      SCOPED_TRACE(testing::Message() << format.describe() << ", matrix " << format.color.matrix
                                      << ", chroma location " << format.color.chroma_location
                                      << ", " << name_of(content));
      body(make_clip(format, 2, content));
      if (HasFailure()) return;
    }
  }
}

std::unique_ptr<Operator> StageTest::create(const std::string& stage, const Settings& settings,
                                            const std::vector<FrameFormat>& inputs) {
  const StageUse use = checked_use(stage, settings);
  return use.stage->create({use.arguments, inputs, *device_});
}

void StageTest::expect_refused(const std::string& stage, const Settings& settings,
                               const FrameFormat& input, const std::string& words) {
  expect_usage_error([&] { create(stage, settings, {input}); }, words);
}

Buffer StageTest::poisoned(std::size_t bytes) {
  return bytes > 0 ? device_->upload<std::byte>(std::vector<std::byte>(bytes, kPoison)) : nullptr;
}

BufferPool StageTest::poisoned_pool() {
  return BufferPool([this](std::size_t bytes) { return poisoned(bytes); });
}

Batch StageTest::poisoned_batch(const FrameFormat& format, std::vector<FrameInfo> frames) {
  BufferPool pool = poisoned_pool();
  const int capacity = static_cast<int>(frames.size());
  return allocate_batch(format, std::move(frames), device_->space(), pool, capacity);
}

Batch StageTest::upload(const Clip& clip) {
  Batch batch = poisoned_batch(clip.format, clip.infos);
  for (int plane = 0; plane < clip.format.plane_count(); ++plane) {
    for (int frame = 0; frame < batch.size(); ++frame)
      reference::upload_frame(stream(), clip.frames[frame][plane], batch.planes[plane], frame);
  }
  return batch;
}

Clip StageTest::download(const Batch& batch) {
  for (const auto& each : streams_) each->synchronize();
  Clip clip{batch.format, std::vector<Picture>(batch.size()), batch.frames};
  for (int plane = 0; plane < batch.format.plane_count() && batch.size() > 0; ++plane) {
    EXPECT_EQ(batch.planes[plane].shape(), batch.format.plane_shape(plane)) << "plane " << plane;
    for (int frame = 0; frame < batch.size(); ++frame)
      clip.frames[frame].push_back(reference::download_frame(stream(), batch.planes[plane], frame));
  }
  return clip;
}

std::vector<Clip> StageTest::run(Operator& op, const std::vector<Clip>& inputs, int batch_frames) {
  struct Step {
    std::vector<Batch> inputs;
    std::vector<Batch> outputs;
    Buffer scratch;
  };
  std::vector<Batch> whole(inputs.size());
  std::transform(inputs.begin(), inputs.end(), whole.begin(),
                 [&](const Clip& clip) { return upload(clip); });
  BufferPool pool = poisoned_pool();
  std::vector<Step> steps;
  for (int first = 0; first < whole.front().size(); first += batch_frames) {
    const int count = std::min(batch_frames, whole.front().size() - first);
    Step& step = steps.emplace_back(Step{.scratch = poisoned(op.scratch_bytes(count))});
    for (const Batch& batch : whole) step.inputs.push_back(batch.slice(first, count));
    for (const OperatorOutput& output : op.outputs())
      step.outputs.push_back(allocate_output(output, step.inputs.front(), pool, count));
  }

  for (std::size_t i = 0; i < steps.size(); ++i) {
    op.run({stream(i), steps[i].inputs, steps[i].outputs, steps[i].scratch.get()});
  }

  std::vector<Clip> results(op.outputs().size());
  for (const Step& step : steps) {
    for (std::size_t level = 0; level < results.size(); ++level)
      extend(results[level], download(step.outputs[level]));
  }
  expect_frames(download(whole.front()), inputs.front(), 0, std::identity());
  return results;
}

std::vector<Clip> StageTest::run_levels(const std::string& stage, const Settings& settings,
                                        const Clip& input, int batch_frames) {
  const StageUse use = checked_use(stage, settings);
  Graph graph(input.format, *device_, kDefaultFps, positions_);
  for (const Graph::Slot level : graph.append({&use, 1}))
    graph.add_tap({level, graph.format(level), device_->space()});
  Executor executor(std::move(graph));
  std::deque<Lane> lanes;
  while (lanes.size() < streams_.size())
    lanes.emplace_back(*device_).pools().work = poisoned_pool();

  const Batch whole = upload(input);
  std::vector<std::vector<Delivery>> batches;
  const auto next_lane = [&]() -> Lane& { return lanes[batches.size() % lanes.size()]; };
  for (int first = 0; first < whole.size(); first += batch_frames) {
    const int count = std::min(batch_frames, whole.size() - first);
    batches.push_back(executor.run(next_lane(), whole.slice(first, count), count));
  }
  while (executor.needs_flush()) batches.push_back(executor.flush(next_lane(), batch_frames));
  for (const Lane& lane : lanes) lane.stream().synchronize();

  std::vector<Clip> results(executor.graph().taps().size());
  for (const std::vector<Delivery>& deliveries : batches) {
    for (std::size_t level = 0; level < results.size(); ++level) {
      if (deliveries[level].batch.size() > 0)
        extend(results[level], download(deliveries[level].batch));
    }
  }
  expect_frames(download(whole), input, 0, std::identity());
  return results;
}

Clip StageTest::run(const std::string& stage, const Settings& settings, const Clip& input,
                    int batch_frames) {
  return run_levels(stage, settings, input, batch_frames).front();
}

}  // namespace framepipe::test
