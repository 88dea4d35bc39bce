#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/tone/tone_kernel.h"
#include "tests/reference/image.h"

namespace framepipe::test {

using Images = std::vector<reference::Image>;

/// How a run's memory is laid out, and what fills it wherever there is no input.
struct Arrangement {
  std::byte poison;
  /// With gaps between rows and frames and around each buffer, which must stay as they are. Without
  /// them, a sanitizer sees the first byte out of bounds.
  bool gaps;
};

/// Runs one kernel on one batch, on any device. Throws if the kernel writes where it must not.
class Runner {
 public:
  Runner(Device& device, Arrangement arrangement)
      : device_(device), stream_(device.make_stream()), arrangement_(arrangement) {}

  /// Each frame's outputs.
  std::vector<Images> run(const kernels::PlaneKernel& kernel,
                          std::span<const reference::Image> frames, SampleType input_type,
                          SampleType output_type, int outputs);

  /// For each frame its output, and then its tables, `table_width` entries to a row.
  std::vector<Images> run(const kernels::ToneKernel& kernel,
                          std::span<const reference::Image> frames, SampleType type,
                          int table_width);

 private:
  /// Memory on the device, and what it held before the run.
  struct Block {
    Buffer memory;
    std::vector<std::byte> before;
    std::size_t start = 0;  ///< of the part that the kernel is given

    std::byte* data() const { return memory.get() + start; }
  };

  struct Stack {
    Block block;
    Plane plane;
  };

  Block make_block(std::size_t bytes, const std::function<void(std::byte*)>& fill = {});
  Stack make_stack(PlaneShape shape, int frames, std::span<const reference::Image> content = {});

  std::vector<std::byte> download(const Block& block);
  /// Downloads a block of which the kernel may write the first `bytes`.
  std::vector<std::byte> read_block(const Block& block, std::size_t bytes, const char* name);
  void read_stack(const Stack& stack, std::vector<Images>& results);

  Device& device_;
  std::unique_ptr<Stream> stream_;
  Arrangement arrangement_;
};

}  // namespace framepipe::test
