#include "tests/stages/stage_fixture.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "framepipe/error.h"
#include "tests/reference/frames.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

/// A NaN as a float, and past every depth but 8 and 16 as a sample.
constexpr std::byte kPoison{0xFF};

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
  const Stage& definition = *find_stage(stage);
  Arguments arguments(definition.parameters);
  for (const auto& setting : settings) arguments.set(setting.first, setting.second);
  if (definition.check != nullptr) definition.check(arguments);
  return definition.create({arguments, inputs, *device_});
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
  if (op.selects_frames()) {
    steps.push_back({.outputs = {poisoned_batch(op.outputs().front().format, {FrameInfo{}})},
                     .scratch = poisoned(op.scratch_bytes(1))});
  }

  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Work work{stream(i), steps[i].inputs, steps[i].outputs, steps[i].scratch.get()};
    work.inputs.empty() ? op.flush(work) : op.run(work);
  }

  std::vector<Clip> results(op.outputs().size());
  for (const Step& step : steps) {
    for (std::size_t level = 0; level < results.size(); ++level) {
      const Clip part = download(step.outputs[level]);
      Clip& result = results[level];
      result.format = part.format;
      result.frames.insert(result.frames.end(), part.frames.begin(), part.frames.end());
      result.infos.insert(result.infos.end(), part.infos.begin(), part.infos.end());
    }
  }
  expect_frames(download(whole.front()), inputs.front(), 0, std::identity());
  return results;
}

Clip StageTest::run(const std::string& stage, const Settings& settings, const Clip& input,
                    int batch_frames) {
  return run(*create(stage, settings, {input.format}), {input}, batch_frames).front();
}

}  // namespace framepipe::test
