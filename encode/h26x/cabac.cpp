#include "encode/h26x/cabac.h"

#include <algorithm>

#include "kernels/common/scratch.h"

namespace framepipe::encode::h26x {
namespace {

using kernels::Scratch;

constexpr int kTileBins = kTileChunks * kChunkBins;

/// No bin shifts by more than 7, and a part may start anywhere in its first word.
std::size_t most_code_words(std::size_t bins) { return bins * 7 / 32 + 4; }

/// Each context of a part has a slot for its starting state, and one more ends the last.
int most_runs(int bins, int parts) {
  return ceil_div(bins + parts * (kMaxContexts + 1), kChunkBins);
}

/// Fills a window with parts. Each array of theirs lies end to end, so that one call can add up or
/// clear it for them all.
class WindowBuilder {
 public:
  WindowBuilder(int bins, Scratch& work, Scratch& download) : room_(bins) {
    constexpr int kParts = CabacWindow::kMaxParts;
    const std::size_t slots = round_up(bins, kTileBins) + kParts * kTileBins;
    const int chunks = ceil_div(bins, kChunkBins) + kParts;
    const int places = kMaxContexts * chunks + kParts;
    const std::size_t words = most_code_words(bins) + kParts * most_code_words(kParts);
    window_.sorted = {work.array<std::uint8_t>(slots)};
    window_.run_exits = work.array<std::uint8_t>(most_runs(bins, kParts));
    next_.bins = {work.array<Bin>(slots)};
    next_.places = work.array<std::uint32_t>(places);
    next_.steps = {work.array<Step>(slots)};
    next_.pieces = work.array<Piece>(chunks);
    next_.positions = work.array<std::uint32_t>(chunks);
    next_.code = work.array<std::uint64_t>(words);
    next_.exit = work.array<CoderState>(kParts);
    next_.code_on_host = download.array<std::uint64_t>(words);
    next_.exit_on_host = download.array<CoderState>(kParts);
    scan_scratch_ = work.bytes(prefix_sums_scratch_bytes(places));
  }

  bool is_full() const { return room_ == 0 || window_.part_count == CabacWindow::kMaxParts; }

  /// Takes a slice's bins from `first` to `end`, or as many as fit, and returns where it stopped.
  std::uint32_t add(int slice, std::uint32_t first, std::uint32_t end, const CoderState& entry) {
    CabacPart& part = window_.parts[window_.part_count++] = next_;
    part.slice = slice;
    part.first = first;
    part.count = std::min(end - first, room_);
    part.entry = entry;
    room_ -= part.count;
    bins_ += static_cast<int>(part.count);

    const std::size_t slots = round_up<std::size_t>(part.count, kTileBins);
    next_.bins.data += slots;
    next_.places += part.place_count();
    next_.steps.data += slots;
    next_.pieces += part.chunks();
    next_.positions += part.chunks();
    next_.code += most_code_words(part.count);
    next_.code_on_host += most_code_words(part.count);
    ++next_.exit;
    ++next_.exit_on_host;
    return first + part.count;
  }

  std::span<const CabacPart> parts() const {
    return std::span(window_.parts).first(window_.part_count);
  }

  /// Queues all that leads from the bins to the code on the host.
  void code(Stream& stream) {
    window_.most_runs = most_runs(bins_, window_.part_count);
    const CabacPart& first = window_.parts[0];
    const Grid chunks{std::ranges::max(parts(), {}, &CabacPart::count).chunks(), 1,
                      window_.part_count};
    const Grid runs{window_.most_runs};
    launch(stream, chunks, EachChunk<CountContexts>{window_});
    prefix_sums(stream, first.places, static_cast<int>(next_.places - first.places), scan_scratch_);
    launch(stream, chunks, EachChunk<SortByContext>{window_});
    launch(stream, runs, BracketStates{window_});
    launch(stream, runs, ResolveStates{window_});
    launch(stream, chunks, EachChunk<GatherStates>{window_});
    launch(stream, chunks, EachChunk<TryRanges>{window_});
    launch(stream, chunks, EachChunk<ResolveRanges>{window_});
    prefix_sums(stream, first.positions, static_cast<int>(next_.positions - first.positions),
                scan_scratch_);
    stream.clear(first.code, (next_.code - first.code) * sizeof(*first.code));
    launch(stream, chunks, EachChunk<AddUpCode>{window_});
    launch(stream, chunks, EachChunk<DownloadCode>{window_});
  }

 private:
  CabacWindow window_{};
  CabacPart next_{};
  std::byte* scan_scratch_;
  std::uint32_t room_;
  int bins_ = 0;
};

/// Adds `words` to the number in `bytes`, with the first at `offset`. They reach at least as far.
void add_code(std::vector<std::uint8_t>& bytes, std::size_t offset,
              std::span<const std::uint64_t> words) {
  bytes.resize(offset + 4 * words.size());
  std::uint8_t* word = bytes.data() + bytes.size();
  std::uint64_t carry = 0;
  for (auto left = std::ssize(words); left > 0 || carry != 0; --left, carry >>= 32) {
    word -= 4;
    carry += left > 0 ? words[left - 1] : 0;
    carry += std::uint32_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3];
    for (int i = 0; i < 4; ++i) word[i] = carry >> (24 - 8 * i);
  }
}

/// The flush of 9.3.4.5 writes two bits past the last shift, and the second is the stop bit.
void flush(std::vector<std::uint8_t>& bytes, std::size_t last_shift) {
  const std::size_t stop_bit = last_shift + 1;
  bytes.resize(stop_bit / 8 + 1);
  const int spare_bits = 7 - static_cast<int>(stop_bit % 8);
  bytes.back() = (bytes.back() >> spare_bits | 1) << spare_bits;
}

}  // namespace

std::uint8_t initial_context_state(int m, int n, int slice_qp) {
  const int state = clamp((m * slice_qp >> 4) + n, 1, 126);
  return state <= 63 ? 2 * (63 - state) : 2 * (state - 64) + 1;
}

MemoryAmount CabacCoder::memory(int window_bins) {
  Scratch work;
  Scratch download;
  const WindowBuilder measured(window_bins, work, download);
  return {.host = download.used(), .device = work.used()};
}

CabacCoder::CabacCoder(Device& device, int window_bins)
    : window_bins_(window_bins),
      work_(device.allocate(device.space(), memory(window_bins).device)),
      download_(device.allocate(MemorySpace::kHost, memory(window_bins).host)) {}

void CabacCoder::encode(const WorkQueue& queue, std::span<Slice> slices,
                        const BinSource& source) const {
  struct Progress {
    CoderState state{.range = 510};
    std::uint32_t bins = 0;
    std::size_t offset = 0;  ///< in the slice's bytes, of the word that the state has reached
  };
  std::vector<Progress> progress(slices.size());
  for (std::size_t i = 0; i < slices.size(); ++i) {
    std::ranges::copy(slices[i].contexts, progress[i].state.contexts);
    progress[i].offset = slices[i].bytes.size();
  }

  for (int next = 0; next < std::ssize(slices);) {
    Scratch work(work_.get());
    Scratch download(download_.get());
    WindowBuilder window(window_bins_, work, download);
    while (next < std::ssize(slices) && !window.is_full()) {
      Progress& done = progress[next];
      done.bins = window.add(next, done.bins, slices[next].bin_count, done.state);
      if (done.bins == slices[next].bin_count) ++next;
    }
    source(std::vector<BinRange>(window.parts().begin(), window.parts().end()));
    window.code(queue.stream());
    queue.wait();

    for (const CabacPart& part : window.parts()) {
      Slice& slice = slices[part.slice];
      Progress& done = progress[part.slice];
      done.state = *part.exit_on_host;
      add_code(slice.bytes, done.offset,
               {part.code_on_host, CabacPart::code_words(done.state.shifts)});
      done.offset += std::size_t{done.state.shifts} / 32 * 4;
      done.state.shifts %= 32;
      if (done.bins == slice.bin_count) flush(slice.bytes, 8 * done.offset + done.state.shifts);
    }
  }
}

}  // namespace framepipe::encode::h26x
