#pragma once

// Equalization from one read of the plane, for a GPU whose shared memory can hold a frame.
//
// Each multiprocessor's block takes a ticket for a band of a frame, and passes the band through a
// ring in pieces. At each step it asks for one piece, counts another, and looks up and writes a
// third. The lookups lag by a little more than a band, which gives the frame's other blocks time to
// add their counts. Each block makes the table for itself.
//
// Other kernels may keep some of our blocks from starting, so none waits for a band that is not yet
// taken. If its next ticket is for the same frame, it puts this band off, and reads it again last.
// So a block that waits has only later frames left to count, and no two wait for each other.

#include <algorithm>
#include <optional>

#include "kernels/common/cuda/async_copy.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/equalize/table.cuh"

namespace framepipe::kernels::cuda {

inline constexpr int kOneReadThreads = 512;
inline constexpr int kPieceBytes = 16 << 10;
inline constexpr int kPiecesAhead = 3;  ///< how far the loads run ahead of the counts
inline constexpr int kSweepBytes = kOneReadThreads * sizeof(uint4);
inline constexpr int kSweeps = kPieceBytes / kSweepBytes;

/// A thread's chunks of a piece.
template <typename T>
struct Piece {
  Chunk<T> chunks[kSweeps];
};

/// How frames are cut up. A frame is one run of bytes, with the padding of its rows.
struct BandLayout {
  int blocks;
  int bands;  ///< of a frame
  int band_bytes;
  int band_pieces;
  int lag;  ///< in pieces, from a count to its lookup
  int copies_shift;
  int ring_start;  ///< in shared memory, after the histogram, its totals and the table

  __host__ __device__ int ring_bytes() const { return (lag + kPiecesAhead) * kPieceBytes; }
};

inline int most_bands(PlaneShape shape) {
  return ceil_div(static_cast<int>(stacked_bytes(shape, 1)), kPieceBytes);
}

/// Empty if the bands do not fit.
inline std::optional<BandLayout> lay_out_bands(PlaneShape shape, int frames, int values,
                                               const GpuTraits& gpu) {
  constexpr int kWantedPieces = 8;
  constexpr int kSlackPieces = 2;
  constexpr int kStaticBytes = 1 << 10;
  const int bytes = static_cast<int>(stacked_bytes(shape, 1));
  BandLayout layout{};
  layout.copies_shift = SharedHistogram::copies_shift(
      values, shape.type == SampleType::kU8 ? 2 * kPieceBytes : kPieceBytes);
  layout.ring_start = static_cast<int>(SharedHistogram::bytes(values, layout.copies_shift) +
                                       values * (sizeof(std::uint32_t) + size_of(shape.type)));
  const int room = static_cast<int>(gpu.shared_bytes_per_block) - kStaticBytes - layout.ring_start;
  const int most_lag = room / kPieceBytes - kPiecesAhead;
  if (most_lag < 1) return std::nullopt;

  // A band costs a table, so small frames go several at a time, each to fewer blocks.
  const int wanted_bytes = std::min(kWantedPieces, most_lag) * kPieceBytes;
  const int frames_at_once =
      std::clamp(gpu.multiprocessors / ceil_div(bytes, wanted_bytes), 1, frames);
  layout.bands = std::min(gpu.multiprocessors / frames_at_once, most_bands(shape));
  layout.blocks = layout.bands * frames_at_once;
  layout.band_bytes = round_up(ceil_div(bytes, layout.bands), kRowAlignment);
  // In a shorter band, a block would take its second ticket before the others had their first.
  layout.band_pieces = std::max(ceil_div(layout.band_bytes, kPieceBytes), kPiecesAhead + 2);
  layout.lag = std::min(layout.band_pieces + kSlackPieces, most_lag);
  // A band must be counted before its first lookup, or its block would wait for itself.
  if (layout.lag < layout.band_pieces) return std::nullopt;
  return layout;
}

struct OneRead {
  Plane luma;
  std::byte* output;  ///< laid out as `luma` is
  TableRule rule;
  BandLayout layout;
  std::uint32_t* histograms;  ///< zero at first
  int* next_ticket;           ///< likewise
  int* put_off_before;        ///< for a ticket that is put off: its block's last before it, or -1
};

/// A thread's place in a piece of the band that a ticket names.
struct BandCursor {
  int frame;
  int pieces_left;
  int offset;  ///< in the frame
  int end;

  __device__ BandCursor(const OneRead& work, int ticket)
      : frame(ticket / work.layout.bands), pieces_left(work.layout.band_pieces) {
    const int start = (ticket - frame * work.layout.bands) * work.layout.band_bytes;
    offset = start + static_cast<int>(threadIdx.x * sizeof(uint4));
    end = frame < work.luma.frames
              ? min(start + work.layout.band_bytes, static_cast<int>(work.luma.frame_stride))
              : 0;
  }

  __device__ std::int64_t in_batch(const Plane& plane) const {
    return frame * plane.frame_stride + offset;
  }

  /// Calls `visit(sweep)` for each of the thread's chunks that is in the band.
  template <typename Visit>
  __device__ void for_each_sweep(const Visit& visit) const {
#pragma unroll
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      if (offset + sweep * kSweepBytes < end) visit(sweep);
    }
  }

  /// False once the band is done.
  __device__ bool advance() {
    offset += kPieceBytes;
    return --pieces_left > 0;
  }
};

/// What one block does. Each thread has its own part of the ring, so the pieces need no barrier.
template <typename T>
class OneReadBlock {
 public:
  /// How many of the block's latest tickets are kept. Its band `n` has `tickets[n % kTickets]`.
  static constexpr int kTickets = 8;

  /// Every thread must be able to see `tickets[0]` by now.
  __device__ OneReadBlock(const OneRead& work, int* tickets, const SharedHistogram& histogram)
      : work_(work), tickets_(tickets), histogram_(histogram) {}

  __device__ void run() {
    for (int piece = 0; piece < kPiecesAhead; ++piece) request_piece();
    for (int step = 0; mapping_.cursor.frame < work_.luma.frames; ++step) {
      await_copy_groups<kPiecesAhead - 1>();
      count_piece();
      if (step >= work_.layout.lag) map_piece();
      request_piece();
    }
    for (int ticket = last_put_off_; ticket >= 0; ticket = work_.put_off_before[ticket]) {
      BandCursor cursor(work_, ticket);
      await_table(cursor.frame);
      do {
        const auto* source =
            reinterpret_cast<const Chunk<T>*>(work_.luma.data + cursor.in_batch(work_.luma));
        Piece<T> piece;
        cursor.for_each_sweep(
            [&](int sweep) { piece.chunks[sweep] = source[sweep * kOneReadThreads]; });
        look_up(cursor, piece);
      } while (cursor.advance());
    }
  }

 private:
  /// How far the loads, the counts or the lookups have come.
  struct Pass {
    BandCursor cursor;
    unsigned band = 0;
    int slot = 0;  ///< in bytes
  };

  __device__ int values() const { return sizeof(T) == 1 ? 256 : work_.rule.values; }
  __device__ T* table() const { return dynamic_shared<T>(work_.layout.ring_start) - values(); }
  __device__ int& ticket_of(unsigned band) const { return tickets_[band % kTickets]; }
  __device__ std::uint32_t* counts_of(int frame) const {
    return work_.histograms + frame * values();
  }
  __device__ Chunk<T>& in_ring(const Pass& pass, int sweep) const {
    return dynamic_shared<Chunk<T>>(work_.layout.ring_start +
                                    pass.slot)[sweep * kOneReadThreads + threadIdx.x];
  }
  __device__ Piece<T> piece_of(const Pass& pass) const {
    Piece<T> piece;
#pragma unroll
    for (int sweep = 0; sweep < kSweeps; ++sweep) piece.chunks[sweep] = in_ring(pass, sweep);
    return piece;
  }

  __device__ void advance(Pass& pass) const {
    pass.slot += kPieceBytes;
    if (pass.slot == work_.layout.ring_bytes()) pass.slot = 0;
    if (!pass.cursor.advance()) pass.cursor = {work_, ticket_of(++pass.band)};
  }

  __device__ void request_piece() {
    const BandCursor& cursor = loading_.cursor;
    const std::byte* source = work_.luma.data + cursor.in_batch(work_.luma);
    cursor.for_each_sweep(
        [&](int sweep) { copy_async(in_ring(loading_, sweep), source + sweep * kSweepBytes); });
    end_copy_group();
    // A ticket is asked for a step before it is needed.
    if (cursor.pieces_left == 2 && threadIdx.x == 0) new_ticket_ = atomicAdd(work_.next_ticket, 1);
    if (cursor.pieces_left == 1) {
      if (threadIdx.x == 0) ticket_of(loading_.band + 1) = new_ticket_;
      __syncthreads();
    }
    advance(loading_);
  }

  __device__ void count_piece() {
    const BandCursor& cursor = counting_.cursor;
    const auto pitch = static_cast<unsigned>(work_.luma.pitch);
    const int row_bytes = work_.luma.width * sizeof(T);
    const Piece<T> piece = piece_of(counting_);
    cursor.for_each_sweep([&](int sweep) {
      Chunk<T> chunk = piece.chunks[sweep];
      if (work_.rule.padding > 0)
        chunk.clear_from(row_bytes -
                         static_cast<int>((cursor.offset + sweep * kSweepBytes) % pitch));
#pragma unroll
      for (int i = 0; i < Chunk<T>::kLength; ++i) {
        if constexpr (sizeof(T) == 1) {
          histogram_.count_byte(chunk, i);
        } else {
          histogram_.count(min(chunk[i], values() - 1));
        }
      }
    });
    if (cursor.pieces_left == 1 && cursor.frame < work_.luma.frames)
      histogram_.move_to(counts_of(cursor.frame), values());
    advance(counting_);
  }

  __device__ void map_piece() {
    const BandCursor& cursor = mapping_.cursor;
    if (cursor.pieces_left == work_.layout.band_pieces) {
      is_put_off_ = ticket_of(mapping_.band + 1) < (cursor.frame + 1) * work_.layout.bands;
      if (is_put_off_) {
        const int ticket = ticket_of(mapping_.band);
        if (threadIdx.x == 0) work_.put_off_before[ticket] = last_put_off_;
        last_put_off_ = ticket;
      } else {
        await_table(cursor.frame);
      }
    }
    if (!is_put_off_) look_up(cursor, piece_of(mapping_));
    advance(mapping_);
  }

  __device__ void await_table(int frame) const {
    TableRule rule = work_.rule;
    rule.values = values();
    auto* totals = reinterpret_cast<std::uint32_t*>(table()) - values();
    // make_table has barriers before it writes, so no thread still looks up in the old table.
    while (!make_table<kOneReadThreads>(rule, counts_of(frame), totals, table())) {
    }
    __syncthreads();
  }

  __device__ void look_up(const BandCursor& cursor, const Piece<T>& piece) const {
    std::byte* target = work_.output + cursor.in_batch(work_.luma);
    cursor.for_each_sweep([&](int sweep) {
      looked_up<T>(piece.chunks[sweep], values() - 1, table())
          .store(reinterpret_cast<T*>(target + sweep * kSweepBytes));
    });
  }

  const OneRead& work_;
  int* tickets_;
  SharedHistogram histogram_;
  Pass loading_{{work_, tickets_[0]}};
  Pass counting_ = loading_;
  Pass mapping_ = loading_;
  int new_ticket_ = 0;  ///< the first thread's
  int last_put_off_ = -1;
  bool is_put_off_ = false;  ///< the band that `mapping_` is in
};

template <typename T>
__global__ void __launch_bounds__(kOneReadThreads, 1)
    equalize_in_one_read(const __grid_constant__ OneRead work) {
  __shared__ int tickets[OneReadBlock<T>::kTickets];
  // The histogram's constructor ends with a barrier, after which every thread sees this ticket.
  if (threadIdx.x == 0) tickets[0] = atomicAdd(work.next_ticket, 1);
  const SharedHistogram histogram(work.rule.values, sizeof(T) == 1
                                                        ? SharedHistogram::kCopyForEachLane
                                                        : work.layout.copies_shift);
  OneReadBlock<T>(work, tickets, histogram).run();
}

}  // namespace framepipe::kernels::cuda
