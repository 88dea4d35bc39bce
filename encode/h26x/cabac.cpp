#include "encode/h26x/cabac.h"

#include <algorithm>

#include "kernels/common/scratch.h"

namespace framepipe::encode::h26x {
namespace {

/// No bin shifts by more than 7, and the code reaches a little past the last shift.
std::size_t most_code_bytes(std::uint32_t bins) {
  return (std::size_t{bins} * 7 / 32 + 4) * sizeof(std::uint64_t);
}

/// Returns the scratch for prefix sums.
std::byte* lay_out_window(kernels::Scratch& scratch, int bins, CabacWindow& window) {
  window.count = bins;
  const std::size_t slots = round_up(window.most_runs(), kTileChunks) * kChunkBins;
  window.bins = {scratch.array<Bin>(slots)};
  window.places = scratch.array<std::uint32_t>(window.place_count());
  window.sorted = {scratch.array<std::uint8_t>(slots)};
  window.run_exits = scratch.array<std::uint8_t>(window.most_runs());
  window.steps = {scratch.array<Step>(slots)};
  window.pieces = scratch.array<Piece>(window.chunks());
  window.positions = scratch.array<std::uint32_t>(window.chunks());
  window.code = reinterpret_cast<std::uint64_t*>(scratch.bytes(most_code_bytes(bins)));
  window.exit = scratch.array<CoderState>(1);
  return scratch.bytes(prefix_sums_scratch_bytes(window.place_count()));
}

/// Adds `part` to the number in `code`, with its first word at `first`. It reaches at least as far.
void add_code(std::vector<std::uint32_t>& code, std::size_t first,
              std::span<const std::uint64_t> part) {
  code.resize(first + part.size());
  std::uint64_t carry = 0;
  for (std::size_t word = code.size(); word > first || carry != 0; carry >>= 32) {
    --word;
    carry += code[word] + (word >= first ? part[word - first] : 0);
    code[word] = static_cast<std::uint32_t>(carry);
  }
}

/// The flush of 9.3.4.5 writes two bits past the last shift, and the second is the stop bit.
std::vector<std::uint8_t> flushed_bytes(std::span<const std::uint32_t> code, std::size_t shifts) {
  const std::size_t stop_bit = shifts + 1;
  std::vector<std::uint8_t> bytes(stop_bit / 8 + 1);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = code[i / 4] >> (24 - i % 4 * 8);
  const int spare_bits = 7 - static_cast<int>(stop_bit % 8);
  bytes.back() = (bytes.back() >> spare_bits | 1) << spare_bits;
  return bytes;
}

}  // namespace

std::uint8_t initial_context_state(int m, int n, int slice_qp) {
  const int state = clamp((m * slice_qp >> 4) + n, 1, 126);
  return state <= 63 ? 2 * (63 - state) : 2 * (state - 64) + 1;
}

MemoryAmount CabacCoder::memory(int window_bins) {
  kernels::Scratch scratch;
  CabacWindow window{};
  lay_out_window(scratch, window_bins, window);
  return {.host = sizeof(CoderState) + most_code_bytes(window_bins), .device = scratch.used()};
}

CabacCoder::CabacCoder(Device& device, int window_bins)
    : window_bins_(window_bins),
      work_(device.allocate(device.space(), memory(window_bins).device)),
      download_(device.allocate(MemorySpace::kHost, memory(window_bins).host)) {
  kernels::Scratch scratch(work_.get());
  scan_scratch_ = lay_out_window(scratch, window_bins, window_);
}

std::vector<std::uint8_t> CabacCoder::encode(const WorkQueue& queue,
                                             std::span<const std::uint8_t> contexts,
                                             std::uint32_t bin_count, const BinSource& source) {
  Stream& stream = queue.stream();
  CoderState& state = window_.entry;
  state = {.range = 510};
  std::copy(contexts.begin(), contexts.end(), state.contexts);
  std::vector<std::uint32_t> code;
  std::size_t whole_words = 0;
  for (std::uint32_t first = 0; first < bin_count; first += window_.count) {
    window_.count = std::min<std::uint32_t>(bin_count - first, window_bins_);
    source(first, window_.count, window_.bins);
    code_window(stream);
    stream.copy_bytes(window_.exit, download_.get(), sizeof(CoderState));
    queue.wait();
    state = load_aligned<CoderState>(download_.get());

    const std::span part(reinterpret_cast<std::uint64_t*>(download_.get()), state.shifts / 32 + 2);
    stream.copy_bytes(window_.code, part.data(), part.size_bytes());
    queue.wait();
    add_code(code, whole_words, part);
    whole_words += state.shifts / 32;
    state.shifts %= 32;
  }
  return flushed_bytes(code, 32 * whole_words + state.shifts);
}

void CabacCoder::code_window(Stream& stream) const {
  const Grid chunks{window_.chunks()};
  const Grid runs{window_.most_runs()};
  launch(stream, chunks, CountContexts{window_});
  stream.clear(window_.places + window_.place_count() - 1, sizeof(std::uint32_t));
  prefix_sums(stream, window_.places, window_.place_count(), scan_scratch_);
  launch(stream, chunks, SortByContext{window_});
  launch(stream, runs, BracketStates{window_});
  launch(stream, runs, ResolveStates{window_});
  launch(stream, chunks, GatherStates{window_});
  launch(stream, chunks, TryRanges{window_});
  launch(stream, chunks, ResolveRanges{window_});
  prefix_sums(stream, window_.positions, window_.chunks(), scan_scratch_);
  stream.clear(window_.code, most_code_bytes(window_.count));
  launch(stream, chunks, AddUpCode{window_});
}

}  // namespace framepipe::encode::h26x
