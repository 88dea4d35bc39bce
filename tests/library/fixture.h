#pragma once

#include <gmock/gmock.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "framepipe/framepipe.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

#if FRAMEPIPE_WITH_CUDA
#include "core/cuda_check.h"
#endif

namespace framepipe::test {

/// Runs on the back end that its parameter names.
class LibraryTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (on_gpu()) {
      FRAMEPIPE_NEED_GPU();
    }
    device = on_gpu() ? open_cuda_device(find_gpu(0)) : open_cpu_device(1);
  }

  static bool on_gpu() { return std::string_view(GetParam()) == "cuda"; }

  static ConfigSource config_of(const std::string& chain) {
    return {.text = "chain: " + chain, .set = {std::string("backend=") + GetParam()}};
  }

  /// A moving pattern at 30 frames a second, whose rows are no multiple of any alignment.
  std::string make_clip(int frames, const std::string& pixel_format = "yuv420p") const {
    ffmpeg({"-f", "lavfi", "-i", "testsrc2=size=70x38:rate=30", "-frames:v", std::to_string(frames),
            "-pix_fmt", pixel_format, "-c:v", "ffv1", folder / "clip.mkv"});
    return folder / "clip.mkv";
  }

  static std::optional<int> gpu() { return on_gpu() ? std::optional(0) : std::nullopt; }

  /// From the back end's memory.
  std::string download(const void* data, std::size_t bytes) const {
    std::string copy(bytes, '\0');
    const auto stream = device->make_stream();
    stream->copy_bytes(data, copy.data(), bytes);
    stream->synchronize();
    return copy;
  }

  static std::vector<FrameBatch> read_all(const ReadRequest& request) {
    Reader reader(request);
    std::vector<FrameBatch> batches;
    while (std::optional<FrameBatch> batch = reader.next()) batches.push_back(std::move(*batch));
    return batches;
  }

  /// Frame by frame and plane by plane, as FFmpeg's raw video.
  std::string samples_of(const std::vector<FrameBatch>& batches) const {
    std::string samples;
    for (const FrameBatch& batch : batches) {
      for (int frame = 0; frame < std::ssize(batch.times); ++frame) {
        for (const auto& [format, view] : batch.planes) {
          samples += download(static_cast<char*>(view.data) + frame * view.frame_stride,
                              view.row_stride * format.height);
        }
      }
    }
    return samples;
  }

  static std::string noise(std::size_t bytes) {
    std::mt19937 random(1);
    std::string values(bytes, '\0');
    for (char& value : values) value = static_cast<char>(random());
    return values;
  }

  Buffer upload(const std::string& values) const { return device->upload(std::span(values)); }

  /// Takes a clip of 8-bit grey frames through `processor`, in calls of these sizes.
  std::string process_in_parts(Processor& processor, const std::string& clip,
                               const std::vector<int>& parts) const {
    const std::size_t frame_bytes = processor.input().width * processor.input().height;
    const auto frames = static_cast<int>(clip.size() / frame_bytes);
    const Buffer input = upload(clip);
    const Buffer output = upload(clip);
    int read = 0;
    int written = 0;
    const auto rest = [&] {
      return std::array{ArrayView{output.get() + written * frame_bytes, frames - written}};
    };
    for (const int part : parts) {
      written += processor.process({input.get() + read * frame_bytes, part}, rest());
      read += part;
    }
    written += processor.finish(rest());
    wait_for_default_stream();
    return download(output.get(), written * frame_bytes);
  }

  static void wait_for_default_stream() {
#if FRAMEPIPE_WITH_CUDA
    if (on_gpu()) check_cuda(cudaStreamSynchronize(nullptr), "finish its work");
#endif
  }

  TempFolder folder;
  std::unique_ptr<Device> device;
};

#define FRAMEPIPE_ON_BOTH_BACKENDS(Suite)                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& backend) { return backend.param; })

}  // namespace framepipe::test
