#pragma once

// Codes several groups at once, in either standard.
//
// Only the anchors are coded one after another, so they all go to one urgent stream. Each group in
// flight has a host thread, a stream and memory of its own for the rest: its B-frames, and then the
// bins of all its pictures. Waking a thread is slow beside these kernels, so it waits seldom.
//
// A standard gives a `Codec`, which h264/coder.cpp and hevc/coder.cpp show.

#include <algorithm>
#include <cstring>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "encode/h26x/bins.h"
#include "encode/h26x/cabac.h"
#include "encode/h26x/group_coder.h"
#include "encode/h26x/lookahead.h"
#include "kernels/common/scratch.h"

namespace framepipe::encode::h26x {

/// `copies` planes of one size, end to end, with padding around each. Gives the first.
template <typename Sample>
SamplesOf<Sample> lay_out_plane(kernels::Scratch& scratch, const FrameLayout& frame, int plane,
                                int copies = 1) {
  const int shift = plane == 0 ? 0 : 1;
  const int padding = kPadding >> shift;
  const int pitch = round_up((16 * frame.columns >> shift) + 2 * padding, 32);
  const std::size_t rows = (16 * frame.rows >> shift) + 2 * padding;
  auto* samples = scratch.array<Sample>(copies * rows * pitch);
  return {samples != nullptr ? samples + std::ptrdiff_t{padding} * (pitch + 1) : nullptr, pitch};
}

/// From one of the copies of a luma plane to the next.
inline int luma_stride(Samples luma, const FrameLayout& frame) {
  return luma.pitch * (16 * frame.rows + 2 * kPadding);
}

/// As much of a picture as `format` has, in the form of CodedPicture's `reconstruction`.
template <typename Sample>
std::vector<std::uint8_t> download(const WorkQueue& queue, const Picture420Of<Sample>& picture,
                                   const FrameFormat& format) {
  std::vector<Sample> samples(std::size_t{3} * format.width * format.height / 2);
  auto* next = reinterpret_cast<std::byte*>(samples.data());
  for (int i = 0; i < 3; ++i) {
    PlaneShape shape = format.plane_shape(i);
    shape.type = sizeof(Sample) == 1 ? SampleType::kU8 : SampleType::kU16;
    const Plane to = packed_at(next, shape, 1);
    Plane from = to;
    from.data = reinterpret_cast<std::byte*>(picture.planes[i].origin);
    from.pitch = picture.planes[i].pitch * std::int64_t{sizeof(Sample)};
    queue.stream().copy(from, to);
    next += to.frame_stride;
  }
  queue.wait();
  if (format.depth == 8) return {samples.begin(), samples.end()};
  std::vector<std::uint8_t> bytes(samples.size() * sizeof(Sample));
  std::memcpy(bytes.data(), samples.data(), bytes.size());
  return bytes;
}

/// Codes one group at a time.
template <typename Codec>
class GroupWorker {
 public:
  using Set = typename Codec::Set;
  using View = typename Set::View;
  using Reconstruction = decltype(View::output);

  struct Anchor {
    Buffer memory;
    Reconstruction picture{};
  };

  GroupWorker(Codec& codec, Device& device)
      : codec_(codec),
        buffer_(device.allocate(device.space(), Memory::bytes(codec))),
        scratch_(buffer_.get()),
        memory_(codec, scratch_),
        stream_starts_(device.allocate(MemorySpace::kHost, stream_start_bytes(codec))),
        cabac_(device, cabac_capacity(codec)),
        anchor_done_(device.make_event()),
        queue_(device) {}

  static MemoryAmount memory(const Codec& codec) {
    return CabacCoder::memory(cabac_capacity(codec)) +
           MemoryAmount{.host = stream_start_bytes(codec), .device = Memory::bytes(codec)};
  }

  /// Takes the next group, and queues its anchor behind those of the groups before.
  Anchor start(Group group, Buffer anchor, Anchor last_anchor, Stream& anchor_stream) {
    task_ = {std::move(group), std::move(anchor), std::move(last_anchor)};
    lay_out_pictures();
    anchor_stream.clear(memory_.counters, memory_.counter_count * sizeof(*memory_.counters));
    reconstruct_layer(anchor_stream, 0);
    anchor_stream.record(*anchor_done_);
    return {task_.anchor, all_.pictures[0].output};
  }

  std::vector<CodedPicture> finish() {
    // Work that waits in a stream holds up the streams that share its queue in the hardware. So
    // the host waits instead, for the anchor and for each layer.
    anchor_done_->synchronize();
    for (int layer = 1; layer < task_.group.layer_count(); ++layer) {
      reconstruct_layer(queue_.stream(), layer);
      queue_.wait();
    }
    std::vector<CodedPicture> coded = write_pictures();
    task_ = {};
    return coded;
  }

 private:
  /// The device memory of a group, less its anchor's reconstruction, which outlives it.
  struct Memory {
    std::vector<View> pictures;
    std::vector<Reconstruction> references;  ///< for the B-frames that are references
    std::vector<Reconstruction> leaves;      ///< for the others
    std::uint32_t* counters;                 ///< the wavefronts' ticket, and the intra flags
    int counter_count;
    std::uint32_t* bin_offsets;
    std::byte* scan_scratch;

    Memory(const Codec& codec, kernels::Scratch& scratch) {
      const int longest = codec.settings.longest_group();
      for (int i = 0; i < longest; ++i) pictures.push_back(codec.lay_out_picture(scratch));
      for (int i = 0; i < (longest - 1) / 2; ++i)
        references.push_back(codec.lay_out_reconstruction(scratch, true));
      for (int i = 0; i < longest / 2; ++i)
        leaves.push_back(codec.lay_out_reconstruction(scratch, false));
      counter_count = 1 + longest * PictureBase::kFlagsInCell * codec.frame.cell_count();
      counters = scratch.array<std::uint32_t>(counter_count);
      const int offsets = most_streams(codec) * codec.empty_set().streams().units + 1;
      bin_offsets = scratch.array<std::uint32_t>(offsets);
      scan_scratch = scratch.bytes(prefix_sums_scratch_bytes(offsets));
    }

    static std::size_t bytes(const Codec& codec) {
      kernels::Scratch scratch;
      const Memory measured(codec, scratch);
      return scratch.used();
    }
  };

  struct Task {
    Group group;
    Buffer anchor;
    Anchor last_anchor;
    std::vector<typename Codec::Header> headers;
  };

  static int most_streams(const Codec& codec) {
    return codec.settings.longest_group() * codec.empty_set().streams().count;
  }

  static std::size_t stream_start_bytes(const Codec& codec) {
    return 2 * sizeof(std::uint32_t) * (most_streams(codec) + 1);
  }

  /// Room for most pictures' bins. One with more is coded in several windows.
  static CabacCoder::Capacity cabac_capacity(const Codec& codec) {
    return {384 * codec.frame.cell_count(), most_streams(codec)};
  }

  /// Lambda. Distortion counts for more in a picture that others inherit it from.
  int bit_cost_of(const Picture& picture) const {
    const int cost = codec_.bit_cost(picture.type == PictureType::kB && !picture.is_reference
                                         ? 3
                                         : static_cast<int>(picture.type));
    // Past the coarsest quantizer, only dearer bits can make the picture smaller.
    const int excess = clamp(picture.mean_qp(codec_.frame.cell_count()) - kMaxQp, 0, 15);
    return cost * (3 + excess % 3) / 3 << (excess / 3);
  }

  void lay_out_pictures() {
    all_ = codec_.empty_set();
    const int cells = codec_.frame.cell_count();
    const int units = all_.streams().count * all_.streams().units;
    kernels::Scratch anchor(task_.anchor.get());
    auto next_reference = memory_.references.begin();
    auto next_leaf = memory_.leaves.begin();
    for (const Picture& picture : task_.group.pictures) {
      const int place = all_.count++;
      const FrameView frame{codec_.frame, picture.frame.memory.get()};
      View& view = all_.pictures[place] = memory_.pictures[place];
      view.type = picture.type;
      view.qp = picture.qp;
      view.slice_qp = picture.slice_qp(cells);
      view.bit_cost = bit_cost_of(picture);
      view.source = {{frame.plane(0), frame.plane(1), frame.plane(2)}};
      view.cells = frame.cells();
      view.qp_offsets = frame.qp_offsets();
      view.bin_offsets = memory_.bin_offsets + place * units;
      view.intra_done = memory_.counters + 1 + place * PictureBase::kFlagsInCell * cells;
      view.output = place == 0             ? codec_.lay_out_reconstruction(anchor, true)
                    : picture.is_reference ? *next_reference++
                                           : *next_leaf++;
      for (int list = 0; list < view.list_count(); ++list) {
        const int reference = picture.references[list];
        view.coarse_vectors[list] = frame.vectors(0, list);
        view.references[list] = reference == Picture::kLastAnchor ? task_.last_anchor.picture
                                                                  : all_.pictures[reference].output;
      }
      task_.headers.push_back(codec_.begin_picture(task_.group, place, view));
    }
  }

  void reconstruct_layer(Stream& stream, int layer) const {
    Set set = codec_.empty_set();
    const auto add = [&](bool is_reference) {
      for (int place = 0; place < all_.count; ++place) {
        const Picture& picture = task_.group.pictures[place];
        if (picture.layer == layer && picture.is_reference == is_reference)
          set.pictures[set.count++] = all_.pictures[place];
      }
    };
    // The references come first, so that the kernels that only they need can take a prefix.
    add(true);
    const int references = set.count;
    add(false);
    codec_.reconstruct(stream, set, references, memory_.counters);
  }

  std::vector<CabacCoder::BinStream> count_bins() const {
    Stream& stream = queue_.stream();
    const StreamLayout layout = all_.streams();
    const int count = all_.count * layout.count;
    launch(stream, {layout.units, layout.count, all_.count}, CountBins<Set>{all_});
    stream.clear(memory_.bin_offsets + count * layout.units, sizeof(*memory_.bin_offsets));
    prefix_sums(stream, memory_.bin_offsets, count * layout.units + 1, memory_.scan_scratch);
    auto* starts = reinterpret_cast<std::uint32_t*>(stream_starts_.get());
    launch(stream, {2, count + 1},
           DownloadStreamStarts{memory_.bin_offsets, starts, layout, count});
    queue_.wait();

    std::vector<CabacCoder::BinStream> streams(count);
    for (int i = 0; i < count; ++i, starts += 2) {
      streams[i].bin_count = starts[2] - starts[0];
      streams[i].fork = starts[1] - starts[0];
      if (i % layout.count == 0 || layout.fork == 0)
        streams[i].contexts = Codec::initial_contexts(all_.pictures[i / layout.count]);
    }
    return streams;
  }

  std::vector<CodedPicture> write_pictures() {
    const StreamLayout layout = all_.streams();
    const std::vector<CabacCoder::BinStream> streams = count_bins();
    const std::vector<CabacCoder::Code> codes =
        cabac_.encode(queue_, streams, [&](const CabacWindow& window, auto /*parts*/) {
          launch(queue_.stream(), {layout.units, window.part_count}, WriteBins<Set>{all_, window});
        });

    std::vector<CodedPicture> coded;
    for (int i = 0; i < all_.count; ++i) {
      const View& view = all_.pictures[i];
      const std::size_t first = std::size_t{1} * i * layout.count;
      std::int64_t bins = 0;
      for (const auto& stream : std::span(streams).subspan(first, layout.count))
        bins += stream.bin_count;
      coded.push_back({.number = task_.group.pictures[i].frame.number,
                       .is_key = view.type == PictureType::kI,
                       .bytes = codec_.end_picture(std::move(task_.headers[i]),
                                                   std::span(codes).subspan(first, layout.count),
                                                   bins, view, queue_)});
      if (codec_.settings.keeps_reconstruction)
        coded.back().reconstruction = download(queue_, view.output.samples, codec_.settings.format);
    }
    return coded;
  }

  Codec& codec_;  ///< which only `start` changes
  Buffer buffer_;
  kernels::Scratch scratch_;
  Memory memory_;
  Buffer stream_starts_;
  CabacCoder cabac_;
  std::unique_ptr<Event> anchor_done_;
  WorkQueue queue_;
  Task task_;
  Set all_{};  ///< the group's pictures
};

template <typename Codec>
class PipelinedCoder final : public GroupCoder {
 public:
  PipelinedCoder(const Settings& settings, Device& device)
      : codec_(settings),
        device_(device),
        anchors_(device.make_pool(device.space())),
        anchor_stream_(device.make_urgent_stream()) {}

  MemoryAmount memory(int groups) const override {
    const MemoryAmount each = Worker::memory(codec_);
    return {.host = groups * each.host,
            .device = groups * each.device + (groups + 1) * anchor_bytes()};
  }

  std::future<std::vector<CodedPicture>> submit(Group group) override {
    std::unique_ptr<Worker> worker = take_idle_worker();
    if (!worker) worker = std::make_unique<Worker>(codec_, device_);
    last_anchor_ = worker->start(std::move(group), anchors_.acquire(anchor_bytes()),
                                 std::move(last_anchor_), *anchor_stream_);
    return std::async(std::launch::async, &PipelinedCoder::finish, this, std::move(worker));
  }

 private:
  using Worker = GroupWorker<Codec>;

  std::size_t anchor_bytes() const {
    kernels::Scratch scratch;
    codec_.lay_out_reconstruction(scratch, true);
    return scratch.used();
  }

  std::vector<CodedPicture> finish(std::unique_ptr<Worker> worker) {
    std::vector<CodedPicture> pictures = worker->finish();
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
    return pictures;
  }

  std::unique_ptr<Worker> take_idle_worker() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  Codec codec_;
  Device& device_;
  BufferPool anchors_;
  typename Worker::Anchor last_anchor_;
  std::unique_ptr<Stream> anchor_stream_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace framepipe::encode::h26x
