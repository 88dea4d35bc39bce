// The input's first byte chooses the kind of stream. Each four bytes after it are a packet: its
// track and flags, a step of the clock and that step's scale, and its duration.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>

#include "core/log.h"
#include "decode/demux/clock_mender.h"
#include "decode/demux/ticks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  using decode::kNever;
  constexpr std::size_t kRecordBytes = 4;
  if (size == 0) return 0;
  log::set_level(log::Level::kError);
  const std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context(
      avformat_alloc_context(), avformat_free_context);
  for (const int rate : {(data[0] & 1) != 0 ? 90'000 : 25, 90'000, 1000, 1})
    avformat_new_stream(context.get(), nullptr)->time_base = {1, rate};
  context->streams[0]->pts_wrap_bits = (data[0] & 2) != 0 ? 33 : 64;

  std::size_t at = 1;
  std::int64_t clock = 0;
  const auto read = [&]() -> std::optional<decode::Demuxed> {
    if (at + kRecordBytes > size) return std::nullopt;
    const std::uint8_t* record = data + at;
    const std::int64_t unit = std::int64_t{1} << record[2] % 53;
    clock = (clock + static_cast<std::int8_t>(record[1]) * unit) % kNever;
    av::Packet packet = av::make_packet();
    packet->stream_index = record[0] & 3;
    packet->flags = (record[0] & 4) != 0 ? AV_PKT_FLAG_KEY : 0;
    packet->duration = record[3] * unit;
    packet->dts = (record[0] & 8) != 0 ? AV_NOPTS_VALUE : clock;
    packet->pts = (record[0] & 16) != 0 ? AV_NOPTS_VALUE : (clock + packet->duration) % kNever;
    packet->pos = (record[0] & 32) != 0 ? -1 : static_cast<std::int64_t>(at);
    at += kRecordBytes;
    return decode::Demuxed{std::move(packet)};
  };
  decode::TransportMonitor unbroken;
  decode::ClockMender mender({.context = *context,
                              .video = *context->streams[0],
                              .transport = (data[0] & 4) != 0 ? &unbroken : nullptr,
                              .closes_gaps = (data[0] & 8) != 0,
                              .read = read});

  // Every packet comes out, in order, with times that are safe to add.
  for (std::size_t given = 1; given + kRecordBytes <= size; given += kRecordBytes) {
    const std::optional<decode::Demuxed> item = mender.next();
    if (!item || item->packet->stream_index != (data[given] & 3)) std::abort();
    for (const std::int64_t time : {item->packet->pts, item->packet->dts})
      if (time != AV_NOPTS_VALUE && std::abs(time) > 2 * kNever) std::abort();
  }
  if (mender.next()) std::abort();
  return 0;
}
