#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "framepipe/framepipe.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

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

  TempFolder folder;
  std::unique_ptr<Device> device;
};

#define FRAMEPIPE_ON_BOTH_BACKENDS(Suite)                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& backend) { return backend.param; })

}  // namespace framepipe::test
