#include "pipeline/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

constexpr std::int64_t kPixelsOf4k = std::int64_t{3840} * 2160;

int frames_in_pixels(const FrameFormat& format, std::int64_t pixels) {
  constexpr std::int64_t kMostFrames = 32;
  const std::int64_t frames = pixels / (std::int64_t{format.width} * format.height);
  return static_cast<int>(std::clamp<std::int64_t>(frames, 1, kMostFrames));
}

BatchSizes fastest_sizes(const Executor& executor, const Settings& settings,
                         std::optional<std::int64_t> expected_frames) {
  // Pinning takes 0.45 s a GiB, all of it before the first frame.
  constexpr std::size_t kMostPinnedBytes = std::size_t{96} << 20;

  const Device& device = executor.graph().device();
  const FrameFormat& format = executor.graph().format(Graph::kInput);
  const bool on_gpu = device.backend() == Backend::kCuda;
  // The CPU wants a batch to stay in its cache.
  std::int64_t batch =
      on_gpu ? frames_for_a_launch(format) : frames_in_pixels(format, kPixelsOf4k / 4);
  std::int64_t streams = settings.streams.value_or(on_gpu ? 3 : 2);

  const std::size_t pinned = on_gpu ? executor.footprint(1).bytes(MemorySpace::kHost, device) : 0;
  if (pinned > 0) batch = std::min<std::int64_t>(batch, kMostPinnedBytes / pinned);
  if (expected_frames && *expected_frames > 0) {
    batch = std::min(batch, ceil_div(*expected_frames, streams));
    streams = std::min(streams, *expected_frames);
  }
  return {settings.batch.value_or(static_cast<int>(std::max<std::int64_t>(batch, 1))),
          settings.streams.value_or(static_cast<int>(streams))};
}

std::optional<BatchSizes> smaller_sizes(BatchSizes sizes, const Settings& settings) {
  if (!settings.batch && sizes.batch > 1) return BatchSizes{sizes.batch / 2, sizes.streams};
  if (!settings.streams && sizes.streams > 1) return BatchSizes{sizes.batch, sizes.streams - 1};
  return std::nullopt;
}

std::string advice_on(BatchSizes sizes) {
  return sizes.batch * sizes.streams > 1 ? "; lower --batch or --streams" : "";
}

}  // namespace

std::string describe_memory(MemoryAmount amount) {
  const std::string host = describe_bytes(amount.host) + " on the host";
  return amount.device == 0 ? host
                            : fmt::format("{}, {} on the GPU", host, describe_bytes(amount.device));
}

std::string describe_sizes(BatchSizes sizes) {
  return fmt::format("{} of {}", text::counted(sizes.streams, "stream"),
                     text::counted(sizes.batch, "frame"));
}

MemoryAmount memory_in_use(const Device& device) {
  return {device.budget(MemorySpace::kHost).used(), device.budget(MemorySpace::kDevice).used()};
}

int frames_for_a_launch(const FrameFormat& format) {
  return frames_in_pixels(format, 8 * kPixelsOf4k);
}

MemoryAmount lane_memory(const Executor& executor, BatchSizes sizes) {
  const Footprint footprint = executor.footprint(sizes.batch);
  const Device& device = executor.graph().device();
  return {sizes.streams * footprint.bytes(MemorySpace::kHost, device),
          sizes.streams * footprint.bytes(MemorySpace::kDevice, device)};
}

BatchSizes choose_sizes(const Executor& executor, const Settings& settings, MemoryAmount room,
                        std::optional<std::int64_t> expected_frames) {
  BatchSizes sizes = fastest_sizes(executor, settings, expected_frames);
  while (!lane_memory(executor, sizes).fits_in({room.host / 2, room.device / 2})) {
    const std::optional<BatchSizes> smaller = smaller_sizes(sizes, settings);
    if (!smaller) break;
    sizes = *smaller;
  }
  const MemoryAmount needed = lane_memory(executor, sizes);
  if (needed.fits_in(room)) return sizes;

  const bool host_is_short = needed.host > room.host;
  throw OutOfMemory(fmt::format(
      "the chain needs {} of {} memory for {}, and has {}{}{}",
      describe_bytes(host_is_short ? needed.host : needed.device), host_is_short ? "host" : "GPU",
      describe_sizes(sizes), describe_bytes(host_is_short ? room.host : room.device),
      settings.max_memory != kNoMemoryLimit ? "; raise --max-memory" : "", advice_on(sizes)));
}

BatchSizes prepare_or_shrink(Scheduler& scheduler, Executor& executor, BatchSizes sizes,
                             const Settings& settings) {
  while (true) {
    try {
      scheduler.prepare(executor, sizes);
      return sizes;
    } catch (const OutOfMemory& error) {
      const std::optional<BatchSizes> smaller = smaller_sizes(sizes, settings);
      if (!smaller) throw OutOfMemory(error.what() + advice_on(sizes));
      sizes = *smaller;
      log::warn("{}; trying {}", error.what(), describe_sizes(sizes));
    }
  }
}

}  // namespace framepipe
