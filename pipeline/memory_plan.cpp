#include "pipeline/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "core/log.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::pipeline {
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

constexpr std::array kMemorySides{&MemoryAmount::host, &MemoryAmount::device};

MemoryAmount half_of(MemoryAmount amount) { return {amount.host / 2, amount.device / 2}; }

MemoryAmount lesser_of(MemoryAmount a, MemoryAmount b) {
  return {std::min(a.host, b.host), std::min(a.device, b.device)};
}

/// `who` needs more than `room`; `purpose` goes on from "needs 1 GiB of GPU memory".
OutOfMemory shortage(std::string_view who, MemoryAmount needed, std::string_view purpose,
                     MemoryAmount room, const Settings& settings, std::string_view advice) {
  const bool host_is_short = needed.host > room.host;
  return OutOfMemory{fmt::format(
      "{} needs {} of {} memory {}, and has {}{}{}", who,
      describe_bytes(host_is_short ? needed.host : needed.device), host_is_short ? "host" : "GPU",
      purpose, describe_bytes(host_is_short ? room.host : room.device),
      settings.max_memory != kNoMemoryLimit ? "; raise --max-memory" : "", advice)};
}

/// Chooses the decoder within `room`, and returns what it takes. It leaves `for_sinks` alone,
/// unless that would cost it the GPU's decoders altogether.
MemoryAmount choose_decoder_within(const MemoryClaims& claims, const Settings& settings,
                                   MemoryAmount room, MemoryAmount for_sinks) {
  MemoryAmount offer = room;
  // Frames that wait in the decoder could fill any GPU, which other programs may be using too.
  if (settings.max_memory == kNoMemoryLimit) {
    const Device& device = claims.executor.graph().device();
    offer.device = std::min(offer.device, device.available_bytes(MemorySpace::kDevice) / 2);
  }
  const auto memory_of = [](const decode::DecoderPlan& plan) {
    return MemoryAmount{plan.host_bytes, plan.device_bytes};
  };
  const decode::DecoderPlan ample = claims.choose_decoder(offer);
  if (for_sinks.fits_in(room - memory_of(ample))) return memory_of(ample);
  try {
    const decode::DecoderPlan modest = claims.choose_decoder(lesser_of(offer, room - for_sinks));
    if (modest.on_device == ample.on_device) return memory_of(modest);
  } catch (const OutOfMemory& error) {
    log::debug("the decoder cannot leave the encoders their share: {}", error.what());
  }
  return memory_of(claims.choose_decoder(offer));
}

/// Gives each sink its least, and an equal part of `spare`. What one does not want goes to the
/// rest.
std::vector<MemoryAmount> share_among(std::span<const MemoryDemand> sinks, MemoryAmount spare) {
  std::vector<MemoryAmount> grants(sinks.size());
  std::vector<std::size_t> order(sinks.size());
  std::iota(order.begin(), order.end(), 0);
  for (const auto side : kMemorySides) {
    const auto wish = [&](std::size_t sink) {
      return (sinks[sink].most - sinks[sink].least).*side;
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return wish(a) < wish(b); });
    std::size_t sinks_left = sinks.size();
    for (const std::size_t sink : order) {
      const std::size_t extra = std::min(wish(sink), spare.*side / sinks_left--);
      grants[sink].*side = sinks[sink].least.*side + extra;
      spare.*side -= extra;
    }
  }
  return grants;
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
  const MemoryAmount rings = executor.ring_memory();
  while (!lane_memory(executor, sizes).fits_in(half_of(room - rings))) {
    const std::optional<BatchSizes> smaller = smaller_sizes(sizes, settings);
    if (!smaller) break;
    sizes = *smaller;
  }
  const MemoryAmount needed = rings + lane_memory(executor, sizes);
  if (needed.fits_in(room)) return sizes;

  std::string purpose = "for " + describe_sizes(sizes);
  if (const std::size_t held = rings.host + rings.device; held > 0)
    purpose += fmt::format(" and the {} of frames that its stages hold", describe_bytes(held));
  throw shortage("the chain", needed, purpose, room, settings, advice_on(sizes));
}

MemoryPlan divide_memory(const MemoryClaims& claims, const Settings& settings, MemoryAmount room) {
  MemoryAmount least;
  MemoryAmount wished;
  for (const MemoryDemand& sink : claims.sinks) {
    least = least + sink.least;
    wished = wished + lesser_of(sink.most - sink.least, room - wished);
  }
  if (!least.fits_in(room)) {
    throw shortage("encoding", least, "for " + text::counted(std::ssize(claims.sinks), "output"),
                   room, settings, "");
  }
  room = room - least;

  const BatchSizes sizes = choose_sizes(claims.executor, settings, room, claims.expected_frames);
  room = room - claims.executor.ring_memory() - lane_memory(claims.executor, sizes);

  const MemoryAmount decoder =
      choose_decoder_within(claims, settings, room, lesser_of(wished, half_of(room)));
  return {sizes, share_among(claims.sinks, room - decoder)};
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

}  // namespace framepipe::pipeline
