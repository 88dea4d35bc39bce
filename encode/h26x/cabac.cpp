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

/// How far a stream has been coded.
struct Progress {
  std::optional<ContextStates> contexts;
  Interval interval;
  std::uint32_t bins = 0;
  std::size_t offset = 0;  ///< in the code, of the word that the interval has reached
};

/// Fills a window with parts. Each array of theirs lies end to end, so that one call can add up or
/// clear it for them all.
class WindowBuilder {
 public:
  WindowBuilder(CabacCoder::Capacity capacity, int first_stream, Scratch& work, Scratch& pinned)
      : capacity_(capacity), window_{.first_stream = first_stream} {
    const int parts = capacity.streams;
    const int chunks = ceil_div(capacity.bins, kChunkBins) + parts;
    const int runs = most_runs(capacity.bins, parts);
    const int places = kMaxContexts * chunks + parts;
    const std::size_t words = most_code_words(capacity.bins) + parts * most_code_words(5);
    window_.parts = parts_on_device_ = work.array<CabacPart>(parts);
    window_.sorted = {work.array<std::uint8_t>(round_up(runs * kChunkBins, kTileBins))};
    window_.run_exits = work.array<std::uint8_t>(runs);
    next_.bins = {work.array<Bin>(round_up(chunks * kChunkBins, kTileBins))};
    next_.heads = work.array<Head>(std::size_t{kMaxContexts} * parts);
    next_.places = work.array<std::uint32_t>(places);
    next_.steps = {work.array<Step>(round_up(chunks * kChunkBins, kTileBins))};
    next_.pieces = work.array<Piece>(chunks);
    next_.positions = work.array<std::uint32_t>(chunks);
    next_.code = work.array<std::uint64_t>(words);
    next_.exit = work.array<PartExit>(parts);
    next_.code_on_host = pinned.array<std::uint64_t>(words);
    next_.exit_on_host = pinned.array<PartExit>(parts);
    parts_ = pinned.array<CabacPart>(parts);
    entries_ = pinned.array<ContextStates>(parts);
    scan_scratch_ = work.bytes(prefix_sums_scratch_bytes(places));
  }

  bool is_full() const {
    return bins_ == capacity_.bins || window_.part_count == capacity_.streams;
  }

  /// Takes the rest of a stream's bins, or as many as fit, and returns where it stopped.
  std::uint32_t add(const CabacCoder::BinStream& stream, const Progress& done) {
    const int index = window_.part_count++;
    CabacPart& part = parts_[index] = next_;
    part.first = done.bins;
    part.count = std::min<std::uint32_t>(stream.bin_count - part.first, capacity_.bins - bins_);
    if (stream.fork > part.first && stream.fork <= part.first + part.count)
      part.fork = stream.fork - part.first;
    part.entry = done.interval;
    if (done.contexts) part.entry_contexts = &(entries_[index] = *done.contexts);
    bins_ += static_cast<int>(part.count);

    next_.first_chunk += part.chunks();
    next_.bins.offset = next_.steps.offset = next_.first_chunk * kChunkBins;
    next_.heads += kMaxContexts;
    next_.places += part.place_count();
    next_.pieces += part.chunks();
    next_.positions += part.chunks();
    next_.code += most_code_words(part.count);
    next_.code_on_host += most_code_words(part.count);
    ++next_.exit;
    ++next_.exit_on_host;
    return part.first + part.count;
  }

  std::span<const CabacPart> parts() const { return {parts_, parts_ + window_.part_count}; }

  /// Queues all that leads to the code on the host.
  void code(Stream& stream, const CabacCoder::BinSource& source) {
    window_.most_runs = most_runs(bins_, window_.part_count);
    const GatherWords upload{
        .from = {reinterpret_cast<const std::uint32_t*>(parts_)},
        .to = reinterpret_cast<std::uint32_t*>(parts_on_device_),
        .words = static_cast<int>(parts().size_bytes() / sizeof(std::uint32_t))};
    launch(stream, {upload.words}, upload);
    source(window_, parts());

    const CabacPart& first = parts_[0];
    const Grid chunks{next_.first_chunk};
    const Grid runs{window_.most_runs};
    launch(stream, chunks, EachChunk<CountContexts>{window_});
    prefix_sums(stream, first.places, static_cast<int>(next_.places - first.places), scan_scratch_);
    launch(stream, chunks, EachChunk<SortByContext>{window_});
    launch(stream, {kMaxContexts, window_.part_count}, BracketHeads{window_});
    launch(stream, {kMaxContexts, window_.part_count}, InheritStates{window_});
    launch(stream, runs, BracketStates{window_});
    launch(stream, runs, ResolveStates{window_});
    launch(stream, chunks, EachChunk<GatherStates>{window_});
    launch(stream, chunks, EachChunk<TryRanges>{window_});
    launch(stream, chunks, EachChunk<ResolveRanges>{window_});
    prefix_sums(stream, first.positions, chunks.width, scan_scratch_);
    stream.clear(first.code, (next_.code - first.code) * sizeof(*first.code));
    launch(stream, chunks, EachChunk<AddUpCode>{window_});
    launch(stream, chunks, EachChunk<DownloadCode>{window_});
  }

 private:
  CabacCoder::Capacity capacity_;
  CabacWindow window_;
  CabacPart next_{};
  CabacPart* parts_;
  CabacPart* parts_on_device_;
  ContextStates* entries_;
  std::byte* scan_scratch_;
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

MemoryAmount CabacCoder::memory(Capacity capacity) {
  Scratch work;
  Scratch pinned;
  const WindowBuilder measured(capacity, 0, work, pinned);
  return {.host = pinned.used(), .device = work.used()};
}

CabacCoder::CabacCoder(Device& device, Capacity capacity)
    : capacity_(capacity),
      work_(device.allocate(device.space(), memory(capacity).device)),
      pinned_(device.allocate(MemorySpace::kHost, memory(capacity).host)) {}

std::vector<CabacCoder::Code> CabacCoder::encode(const WorkQueue& queue,
                                                 std::span<const BinStream> streams,
                                                 const BinSource& source) const {
  std::vector<Code> codes(streams.size());
  std::vector<Progress> progress(streams.size() + 1);
  for (std::size_t i = 0; i < streams.size(); ++i) progress[i].contexts = streams[i].contexts;

  for (int next = 0; next < std::ssize(streams);) {
    Scratch work(work_.get());
    Scratch pinned(pinned_.get());
    int index = next;
    WindowBuilder window(capacity_, index, work, pinned);
    while (next < std::ssize(streams) && !window.is_full()) {
      progress[next].bins = window.add(streams[next], progress[next]);
      if (progress[next].bins == streams[next].bin_count) ++next;
    }
    window.code(queue.stream(), source);
    queue.wait();

    for (const CabacPart& part : window.parts()) {
      const PartExit& exit = *part.exit_on_host;
      Progress& done = progress[index];
      add_code(codes[index], done.offset,
               {part.code_on_host, CabacPart::code_words(exit.interval.shifts)});
      done.contexts = exit.contexts;
      done.offset += std::size_t{exit.interval.shifts} / 32 * 4;
      done.interval = {exit.interval.range, exit.interval.shifts % 32};
      if (done.bins == streams[index].bin_count)
        flush(codes[index], 8 * done.offset + done.interval.shifts);
      ++index;
      if (part.fork != 0 && !progress[index].contexts) progress[index].contexts = exit.forked;
    }
  }
  return codes;
}

}  // namespace framepipe::encode::h26x
