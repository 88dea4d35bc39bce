#include "tests/harness/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/reference/frames.h"

namespace framepipe::test {
namespace {

constexpr std::size_t kGuardBytes = 4096;

/// The offset of the first byte that differs, or -1.
std::ptrdiff_t first_change(const std::vector<std::byte>& before,
                            const std::vector<std::byte>& after) {
  if (before == after) return -1;
  return std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin();
}

}  // namespace

std::vector<Images> Runner::run(const kernels::PlaneKernel& kernel,
                                std::span<const reference::Image> frames, SampleType input_type,
                                SampleType output_type, int outputs) {
  const int count = static_cast<int>(frames.size());
  const Stack input = make_stack({frames[0].width, frames[0].height, input_type}, count, frames);
  const Block scratch = make_block(kernel.scratch_bytes(count));
  std::vector<Stack> stacks;
  std::vector<Plane> planes;
  for (int i = 0; i < outputs; ++i) {
    stacks.push_back(make_stack({frames[0].width, frames[0].height, output_type}, count));
    planes.push_back(stacks.back().plane);
  }

  kernel.run(*stream_, input.plane, planes, scratch.data());

  read_block(input.block, 0, "the input");
  read_block(scratch, kernel.scratch_bytes(count), "scratch");
  std::vector<Images> results(count);
  for (const Stack& stack : stacks) read_stack(stack, results);
  return results;
}

std::vector<Images> Runner::run(const kernels::ToneKernel& kernel,
                                std::span<const reference::Image> frames, SampleType type,
                                int table_width) {
  const int count = static_cast<int>(frames.size());
  const PlaneShape shape{frames[0].width, frames[0].height, type};
  const Stack input = make_stack(shape, count, frames);
  const Stack output = make_stack(shape, count);
  const Block scratch = make_block(kernel.scratch_bytes(count));
  const std::int64_t table_bytes = kernel.table_entries() * size_of(SampleType::kU16);
  const Block tables = make_block(table_bytes * count);
  auto* const entries = reinterpret_cast<std::uint16_t*>(tables.data());

  kernel.make_tables(*stream_, input.plane, entries, scratch.data());
  kernel.apply_tables(*stream_, input.plane, entries, output.plane);
  const Stack mapped = make_stack(shape, count);
  const Block other_tables = make_block(table_bytes * count);
  kernel.map(*stream_, input.plane, reinterpret_cast<std::uint16_t*>(other_tables.data()),
             scratch.data(), mapped.plane);

  read_block(input.block, 0, "the input");
  read_block(scratch, kernel.scratch_bytes(count), "scratch");
  std::vector<Images> results(count);
  read_stack(output, results);
  std::vector<Images> at_once(count);
  read_stack(mapped, at_once);
  for (int frame = 0; frame < count; ++frame) {
    if (at_once[frame].front().values != results[frame].front().values)
      throw std::runtime_error(fmt::format("`map` and its two steps differ in frame {}", frame));
  }
  std::vector<std::byte> bytes = read_block(tables, table_bytes * count, "the tables");
  const PlaneShape table_shape{table_width, kernel.table_entries() / table_width, SampleType::kU16};
  const Plane view = packed_at(bytes.data() + tables.start, table_shape, count);
  for (int frame = 0; frame < count; ++frame)
    results[frame].push_back(reference::read_frame(view, frame));
  return results;
}

Runner::Block Runner::make_block(std::size_t bytes, const std::function<void(std::byte*)>& fill) {
  Block block{.start = arrangement_.gaps ? kGuardBytes : 0};
  block.before.assign(bytes + 2 * block.start, arrangement_.poison);
  if (fill) fill(block.before.data() + block.start);
  if (!block.before.empty()) block.memory = device_.upload<std::byte>(block.before);
  return block;
}

Runner::Stack Runner::make_stack(PlaneShape shape, int frames,
                                 std::span<const reference::Image> content) {
  Plane plane = stack_at(nullptr, shape, frames);
  if (arrangement_.gaps) {
    // Wider for an input, so that a kernel cannot take one plane's pitch for another's.
    plane.pitch += (content.empty() ? 1 : 2) * kRowAlignment;
    plane.frame_stride = plane.pitch * (shape.height + 3);
  }
  Block block = make_block(plane.frame_stride * frames, [&](std::byte* data) {
    plane.data = data;
    for (int frame = 0; frame < std::ssize(content); ++frame)
      reference::write_frame(content[frame], plane, frame);
  });
  plane.data = block.data();
  return {std::move(block), plane};
}

std::vector<std::byte> Runner::download(const Block& block) {
  std::vector<std::byte> bytes(block.before.size());
  if (!bytes.empty()) stream_->copy_bytes(block.memory.get(), bytes.data(), bytes.size());
  stream_->synchronize();
  return bytes;
}

std::vector<std::byte> Runner::read_block(const Block& block, std::size_t bytes, const char* name) {
  std::vector<std::byte> after = download(block);
  std::vector<std::byte> allowed = block.before;
  std::copy_n(after.data() + block.start, bytes, allowed.data() + block.start);
  if (const std::ptrdiff_t at = first_change(allowed, after); at >= 0) {
    throw std::runtime_error(
        fmt::format("wrote at byte {} of {}, where only {} bytes may be written",
                    at - static_cast<std::ptrdiff_t>(block.start), name, bytes));
  }
  return after;
}

void Runner::read_stack(const Stack& stack, std::vector<Images>& results) {
  std::vector<std::byte> after = download(stack.block);
  Plane plane = stack.plane;
  plane.data = after.data() + stack.block.start;
  for (int frame = 0; frame < plane.frames; ++frame) {
    results[frame].push_back(reference::read_frame(plane, frame));
    for (int y = 0; y < plane.height; ++y)
      std::fill_n(plane.row<std::byte>(frame, y), aligned_pitch(plane.shape()),
                  arrangement_.poison);
  }
  if (const std::ptrdiff_t at = first_change(stack.block.before, after); at >= 0) {
    const std::ptrdiff_t offset = at - static_cast<std::ptrdiff_t>(stack.block.start);
    throw std::runtime_error(fmt::format("wrote outside output {}: frame {}, row {}, byte {}",
                                         results[0].size() - 1, offset / plane.frame_stride,
                                         offset % plane.frame_stride / plane.pitch,
                                         offset % plane.pitch));
  }
}

}  // namespace framepipe::test
