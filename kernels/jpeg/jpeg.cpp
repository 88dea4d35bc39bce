#include "kernels/jpeg/jpeg.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/bytes.h"
#include "kernels/common/row_kernel.h"
#include "kernels/common/scratch.h"
#include "kernels/jpeg/chunks.h"

namespace framepipe::kernels::jpeg {
namespace {

/// Returns false for a table that libjpeg refuses (C.2).
bool make_codes(const Scan::HuffmanTable& table, bool is_dc, CodeTable& codes) {
  constexpr int kPastShort = kLongestCode - CodeTable::kShortBits;
  codes.short_codes.fill({});
  std::ranges::copy(table.symbols, codes.symbols.begin());
  std::uint32_t code = 0;  // filled up to 16 bits
  int place = 0;
  for (int length = 1; length <= kLongestCode; ++length) {
    const std::uint32_t width = 1U << (kLongestCode - length);
    codes.offsets[length] = place - static_cast<int>(code / width);
    for (int i = 0; i < table.counts[length - 1]; ++i, ++place, code += width) {
      const bool is_all_ones = code + width >= 1U << kLongestCode;
      if (is_all_ones || place == std::ssize(table.symbols)) return false;
      if (is_dc && table.symbols[place] > 15) return false;
      std::fill_n(&codes.short_codes[code >> kPastShort], width >> kPastShort,
                  Code{static_cast<std::uint8_t>(length), table.symbols[place]});
    }
    codes.ends[length] = code;
  }
  return true;
}

void make_zigzag(std::span<std::uint8_t, kCoefficients> places) {
  auto next = places.begin();
  for (int diagonal = 0; diagonal < 2 * kSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int y = diagonal % 2 != 0 ? i : diagonal - i;
      if (const int x = diagonal - y; x < kSide && y < kSide) *next++ = y * kSide + x;
    }
  }
}

bool make_tables(const Scan& scan, int mcu_columns, ScanTables& tables) {
  tables.mcu_blocks = 0;
  tables.mcu_columns = mcu_columns;
  tables.implausible_blocks = 0;
  make_zigzag(tables.zigzag);
  for (int index = 0; index < kComponents; ++index) {
    const Scan::Component& given = scan.components[index];
    ScanTables::Component& made = tables.components[index];
    if (!make_codes(given.dc, true, made.dc) || !make_codes(given.ac, false, made.ac)) return false;
    std::ranges::copy(given.steps, made.steps.begin());
    made.columns = given.columns;
    made.rows = given.rows;
    for (int block = 0; block < given.columns * given.rows; ++block) {
      if (tables.mcu_blocks == kMostMcuBlocks) return false;
      tables.mcu[tables.mcu_blocks++] = {index, block % given.columns, block / given.columns};
    }
  }
  return true;
}

/// Takes `data` as far as its next marker, and copies it without the stuffed zeros.
char* unstuff(std::string_view& data, char* target) {
  while (!data.empty()) {
    const std::size_t at = std::min(data.find('\xFF'), data.size() - 1);
    const bool is_marker = byte_at(data, at + 1) != 0;
    target += data.copy(target, is_marker ? at : at + 1);
    data = part_of(data, is_marker ? at : at + 2);
    if (is_marker) break;
  }
  return target;
}

/// Fills in the words and the chunks' positions, and returns how many chunks there are. Empty
/// unless the data are `intervals` that are not empty, each with its marker.
std::optional<int> cut_into_chunks(std::string_view data, int intervals, char* words,
                                   Chunk* chunks) {
  constexpr int kFirstRestart = 0xD0;
  constexpr int kEndOfImage = 0xD9;
  int count = 0;
  char* next = words;
  for (int interval = 0; interval < intervals; ++interval) {
    const auto start = static_cast<std::uint32_t>(8 * (next - words));
    next = unstuff(data, next);
    const auto end = static_cast<std::uint32_t>(8 * (next - words));
    const int marker = interval + 1 < intervals ? kFirstRestart + interval % 8 : kEndOfImage;
    if (end == start || byte_at(data, 1) != marker) return std::nullopt;
    data.remove_prefix(2);
    for (std::uint32_t bit = start; bit < end; bit += kChunkBits)
      chunks[count++] = {bit, start, end};
  }
  std::fill_n(next, kPaddingBytes, 0);
  return count;
}

/// Makes each of the `count` chunks go on from the one before. Returns false unless every code is
/// valid, and each restart interval has just its MCUs.
bool link_chunks(const ScanView& scan, int count, int interval_mcus, int mcus) {
  constexpr int kMostDc = 1 << 12;  // far past any picture's, and short of an overflow
  const int mcu_blocks = scan.tables->mcu_blocks;
  std::int64_t blocks = 0;
  std::int64_t interval_end = 0;  // in blocks
  Place at;
  std::array<int, kComponents> predictions{};
  for (Chunk& chunk : std::span(scan.chunks, count)) {
    if (chunk.start == chunk.interval_start) {
      at = {chunk.start};
      predictions = {};
      interval_end = std::min<std::int64_t>(blocks / mcu_blocks + interval_mcus, mcus) * mcu_blocks;
    }
    if (chunk.first != at) scan.survey(chunk, at);
    if (chunk.blocks < 0) return false;
    chunk.first_mcu = static_cast<int>(blocks / mcu_blocks);
    blocks += chunk.blocks;
    at = chunk.next;
    std::swap(predictions, chunk.dc);
    for (int index = 0; index < kComponents; ++index) {
      predictions[index] += chunk.dc[index];
      if (std::abs(predictions[index]) > kMostDc) return false;
    }
    const bool is_last = chunk.interval_end - chunk.start <= kChunkBits;
    if (is_last && (blocks != interval_end || at.bit > chunk.interval_end)) return false;
  }
  return true;
}

/// The same buffers are on the host and on the device.
struct Buffers {
  Buffers(std::byte* memory, std::size_t data_bytes, int intervals) {
    Scratch scratch(memory);
    view.tables = scratch.array<ScanTables>(1);
    view.chunks = scratch.array<Chunk>(8 * data_bytes / kChunkBits + intervals);
    view.words = words = scratch.array<std::uint32_t>((data_bytes + kPaddingBytes) / 4 + 1);
    bytes = scratch.used();
  }

  ScanView view{};
  std::uint32_t* words;
  std::size_t bytes;
};

}  // namespace

Decoder::Decoder(Device& device)
    : device_(device), stream_(device.make_stream()), done_(device.make_event()) {}

std::size_t Decoder::most_bytes(const FrameFormat& format) {
  constexpr std::size_t kAddressable = std::size_t{1} << 28;  // as bits, in 32
  return std::min(frame_bytes(format) + 2 * sizeof(ScanTables), kAddressable);
}

bool Decoder::decode(const Scan& scan, const Batch& frame) {
  const Scan::Component& luma = scan.components.front();
  const int columns = ceil_div(frame.format.width, kSide * luma.columns);
  const int mcus = columns * ceil_div(frame.format.height, kSide * luma.rows);
  const int interval_mcus = scan.restart_interval > 0 ? scan.restart_interval : mcus;
  const int intervals = ceil_div(mcus, interval_mcus);
  const std::size_t bytes = Buffers(nullptr, scan.data.size(), intervals).bytes;
  if (bytes > most_bytes(frame.format)) return false;
  reserve(bytes, most_bytes(frame.format));

  const Buffers host(on_host_.get(), scan.data.size(), intervals);
  const Buffers device(on_device_.get(), scan.data.size(), intervals);
  if (!make_tables(scan, columns, *host.view.tables)) return false;
  const std::optional<int> chunks =
      cut_into_chunks(scan.data, intervals, reinterpret_cast<char*>(host.words), host.view.chunks);
  if (!chunks) return false;

  stream_->copy_bytes(on_host_.get(), on_device_.get(), bytes);
  launch_each(*stream_, 1, *chunks, SurveyChunk{device.view});
  stream_->copy_bytes(device.view.chunks, host.view.chunks, *chunks * sizeof(Chunk));
  wait();
  if (!link_chunks(host.view, *chunks, interval_mcus, mcus)) return false;

  stream_->copy_bytes(host.view.chunks, device.view.chunks, *chunks * sizeof(Chunk));
  launch_each(*stream_, 1, *chunks,
              DecodeChunk{device.view, {frame.planes[0], frame.planes[1], frame.planes[2]}});
  int& implausible_blocks = host.view.tables->implausible_blocks;
  stream_->copy_bytes(&device.view.tables->implausible_blocks, &implausible_blocks, sizeof(int));
  wait();
  return implausible_blocks == 0;
}

/// With some to spare, since a camera's photos differ in size and freeing stalls a GPU.
void Decoder::reserve(std::size_t bytes, std::size_t most) {
  if (bytes <= capacity_) return;
  capacity_ = 0;
  on_host_ = on_device_ = nullptr;
  const std::size_t capacity = std::min(bytes + bytes / 2, most);
  on_host_ = device_.allocate(MemorySpace::kHost, capacity);
  on_device_ = device_.allocate(device_.space(), capacity);
  capacity_ = capacity;
}

/// An event sleeps, where a stream's own wait would spin.
void Decoder::wait() {
  stream_->record(*done_);
  done_->synchronize();
}

}  // namespace framepipe::kernels::jpeg
