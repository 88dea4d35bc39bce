// Only the anchors are coded one after another, so they all go to one urgent stream. Each group in
// flight has a host thread, a stream and memory of its own for the rest: its B-frames, and then the
// bins of all its pictures. Waking a thread is slow beside these kernels, so it waits seldom.

#include "encode/h26x/h264/coder.h"

#include <mutex>
#include <utility>

#include "encode/h26x/cabac.h"
#include "encode/h26x/h264/deblock.h"
#include "encode/h26x/h264/headers.h"
#include "encode/h26x/h264/intra.h"
#include "encode/h26x/h264/mode_decision.h"
#include "encode/h26x/h264/motion_search.h"
#include "encode/h26x/h264/syntax.h"
#include "encode/h26x/lookahead.h"
#include "kernels/common/scratch.h"

namespace framepipe::encode::h26x::h264 {
namespace {

using kernels::Scratch;

/// Lambda. Distortion counts for more in a picture that others inherit it from.
int bit_cost_of(const Picture& picture, int macroblocks) {
  const int cost = picture.type == PictureType::kI   ? 450
                   : picture.type == PictureType::kP ? 500
                   : picture.is_reference            ? 600
                                                     : 720;
  // Past the coarsest quantizer, only dearer bits can make the picture smaller.
  const int excess = clamp(picture.mean_qp(macroblocks) - kMaxQp, 0, 15);
  return cost * (3 + excess % 3) / 3 << (excess / 3);
}

/// The sizes that follow from the settings, and where they put things in memory.
class Geometry {
 public:
  explicit Geometry(const Settings& settings)
      : settings_(settings), frame_(lay_out_frame(settings.format)) {}

  const Settings& settings() const { return settings_; }
  const FrameLayout& frame() const { return frame_; }
  int macroblocks() const { return frame_.columns * frame_.rows; }

  /// Room for most pictures' bins. One with more is coded in several windows.
  int window_bins() const { return 384 * macroblocks(); }

  Reconstruction lay_out_reconstruction(Scratch& scratch, bool is_reference) const {
    Reconstruction picture{.motion = scratch.array<Motion>(std::size_t{4} * macroblocks())};
    for (int i = 0; i < 3; ++i) {
      const int shift = i == 0 ? 0 : 1;
      const int padding = Reconstruction::kPadding >> shift;
      const int pitch = round_up((16 * frame_.columns >> shift) + 2 * padding, 32);
      const int bytes = pitch * ((16 * frame_.rows >> shift) + 2 * padding);
      auto* plane =
          scratch.array<std::uint8_t>(std::size_t{i == 0 && is_reference ? 4U : 1U} * bytes);
      picture.samples.planes[i] = {
          plane != nullptr ? plane + std::ptrdiff_t{padding} * (pitch + 1) : nullptr, pitch};
      if (i == 0) picture.half_stride = bytes;
    }
    return picture;
  }

  std::size_t reconstruction_bytes(bool is_reference) const {
    Scratch scratch;
    lay_out_reconstruction(scratch, is_reference);
    return scratch.used();
  }

  /// What a picture needs until its bins are coded, less what lies with the other pictures'.
  PictureView lay_out_picture(Scratch& scratch) const {
    const std::size_t count = macroblocks();
    return {.proposals = scratch.array<Proposal>(count),
            .macroblocks = scratch.array<Macroblock>(count),
            .levels = scratch.array<Levels>(6 * count),
            .coded_qps = scratch.array<std::uint8_t>(count),
            .effective_qps = scratch.array<std::uint8_t>(count),
            .last_qps = scratch.array<std::uint8_t>(frame_.rows)};
  }

 private:
  Settings settings_;
  FrameLayout frame_;
};

/// The device memory of one group in flight, less its anchor's reconstruction, which outlives it.
struct GroupMemory {
  std::vector<PictureView> pictures;
  std::vector<Reconstruction> references;  ///< for the B-frames that are references
  std::vector<Reconstruction> leaves;      ///< for the others
  std::uint32_t* counters;                 ///< the wavefronts' ticket, and each macroblock's flag
  int counter_count;
  std::uint32_t* bin_offsets;
  std::byte* scan_scratch;

  GroupMemory(const Geometry& geometry, Scratch& scratch) {
    const int longest = geometry.settings().longest_group();
    for (int i = 0; i < longest; ++i) pictures.push_back(geometry.lay_out_picture(scratch));
    for (int i = 0; i < (longest - 1) / 2; ++i)
      references.push_back(geometry.lay_out_reconstruction(scratch, true));
    for (int i = 0; i < longest / 2; ++i)
      leaves.push_back(geometry.lay_out_reconstruction(scratch, false));
    counter_count = 1 + longest * geometry.macroblocks();
    counters = scratch.array<std::uint32_t>(counter_count);
    const int offsets = longest * geometry.macroblocks() + 1;
    bin_offsets = scratch.array<std::uint32_t>(offsets);
    scan_scratch = scratch.bytes(prefix_sums_scratch_bytes(offsets));
  }

  static std::size_t bytes(const Geometry& geometry) {
    Scratch scratch;
    const GroupMemory measured(geometry, scratch);
    return scratch.used();
  }
};

/// A group, with all that was settled in order before it could be coded out of order.
struct GroupTask {
  Group group;
  std::vector<std::vector<std::uint8_t>> headers;
  Buffer anchor;
  Buffer last_anchor;
};

/// Codes one group at a time.
class GroupWorker {
 public:
  GroupWorker(const Geometry& geometry, Device& device)
      : geometry_(geometry),
        buffer_(device.allocate(device.space(), GroupMemory::bytes(geometry))),
        scratch_(buffer_.get()),
        memory_(geometry, scratch_),
        bin_starts_(device.allocate(MemorySpace::kHost, kBinStartBytes)),
        cabac_(device, geometry.window_bins()),
        anchor_done_(device.make_event()),
        queue_(device) {}

  static MemoryAmount memory(const Geometry& geometry) {
    return CabacCoder::memory(geometry.window_bins()) +
           MemoryAmount{.host = kBinStartBytes, .device = GroupMemory::bytes(geometry)};
  }

  /// Takes a group, and queues its anchor behind those of the groups before.
  void start(GroupTask task, Stream& anchor_stream) {
    task_ = std::move(task);
    lay_out_pictures();
    anchor_stream.clear(memory_.counters, memory_.counter_count * sizeof(*memory_.counters));
    reconstruct_layer(anchor_stream, 0);
    anchor_stream.record(*anchor_done_);
  }

  std::vector<CodedPicture> finish() {
    // A stream that waited instead would hold up those that share its queue in the hardware.
    anchor_done_->synchronize();
    for (int layer = 1; layer < task_.group.layer_count(); ++layer) {
      reconstruct_layer(queue_.stream(), layer);
    }
    std::vector<CodedPicture> coded = write_slices();
    task_ = {};
    return coded;
  }

 private:
  static constexpr std::size_t kBinStartBytes = (kMaxLaunchPictures + 1) * sizeof(std::uint32_t);

  PictureSet empty_set() const {
    constexpr int kHorizontalRange = 2048;
    const Settings& settings = geometry_.settings();
    return {.columns = geometry_.frame().columns,
            .rows = geometry_.frame().rows,
            .vector_limit = make_vector(4 * kHorizontalRange - 1,
                                        4 * choose_level(settings).vertical_range - 1),
            .effort = settings.effort};
  }

  Reconstruction anchor_in(const Buffer& buffer) const {
    Scratch scratch(buffer.get());
    return geometry_.lay_out_reconstruction(scratch, true);
  }

  void lay_out_pictures() {
    all_ = empty_set();
    auto next_reference = memory_.references.begin();
    auto next_leaf = memory_.leaves.begin();
    for (const Picture& picture : task_.group.pictures) {
      const int place = all_.count++;
      const FrameView frame{geometry_.frame(), picture.frame.memory.get()};
      PictureView& view = all_.pictures[place] = memory_.pictures[place];
      view.type = picture.type;
      view.qp = picture.qp;
      view.slice_qp = slice_qp_of(picture, geometry_.macroblocks());
      view.bit_cost = bit_cost_of(picture, geometry_.macroblocks());
      view.source = {{frame.plane(0), frame.plane(1), frame.plane(2)}};
      view.cells = frame.cells();
      view.qp_offsets = frame.qp_offsets();
      view.bin_offsets = memory_.bin_offsets + place * geometry_.macroblocks();
      view.intra_done = memory_.counters + 1 + place * geometry_.macroblocks();
      view.output = place == 0             ? anchor_in(task_.anchor)
                    : picture.is_reference ? *next_reference++
                                           : *next_leaf++;
      for (int list = 0; list < view.list_count(); ++list) {
        const int reference = picture.references[list];
        view.coarse_vectors[list] = frame.vectors(0, list);
        view.references[list] = reference == Picture::kLastAnchor ? anchor_in(task_.last_anchor)
                                                                  : all_.pictures[reference].output;
      }
    }
  }

  void reconstruct_layer(Stream& stream, int layer) const {
    PictureSet set = empty_set();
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
    reconstruct(stream, set, references);
  }

  /// Makes every decision, and finishes the first `references` pictures as a decoder would.
  void reconstruct(Stream& stream, const PictureSet& set, int references) const {
    std::uint32_t* ticket = memory_.counters;
    const auto macroblocks = [&](int each) {
      return Grid{set.columns, set.rows, each * set.count};
    };
    const auto runs = [&](int columns) {
      return Grid{ceil_div(set.columns, columns), set.rows, set.count};
    };
    const PictureType type = set.pictures[0].type;
    if (type != PictureType::kI) {
      launch(stream, macroblocks(2), SearchMacroblocks{set});
      if (type == PictureType::kP) {
        launch(stream, macroblocks(4), SearchPartitions{set});
      } else {
        launch(stream, macroblocks(1), SearchPairs{set});
      }
      launch(stream, macroblocks(1), EstimateIntra{set});
      const DecideModes decide = type == PictureType::kP ? DecideModes{set, kTileColumns, kTileRows}
                                                         : DecideModes{set, set.columns, set.rows};
      launch_wavefront(stream, runs(decide.tile_columns), ticket, decide);
      launch(stream, macroblocks(1), PredictVectors{set});
      launch(stream, macroblocks(1), CodeInter{set});
    }
    // In a key frame each run would only wait for the one before it.
    const CodeIntra intra{set, type == PictureType::kI ? set.columns : kTileColumns};
    launch_wavefront(stream, runs(intra.run_columns), ticket, intra);
    launch(stream, {set.rows, 1, set.count}, FindLastQps{set});
    launch(stream, macroblocks(1), InheritQps{set});

    const int filtered = geometry_.settings().keeps_reconstruction ? set.count : references;
    if (filtered > 0)
      launch(stream, {2 * set.columns + 1, 2 * set.rows + 1, filtered}, Deblock{set});
    if (references == 0) return;
    constexpr int kPadding = Reconstruction::kPadding;
    constexpr int kMarginBlocks = FilterHalfSamples::kMargin / 4;
    launch(stream, {2 * set.columns + kPadding / 4, 16 * set.rows + 2 * kPadding, 3 * references},
           PadEdges{set});
    launch(stream, {2 * set.columns + kMarginBlocks, 2 * set.rows + kMarginBlocks, references},
           FilterHalfSamples{set});
  }

  /// Where each picture's bins start among the group's, and where the last one's end.
  const std::uint32_t* count_bins() const {
    Stream& stream = queue_.stream();
    const int count = all_.count * geometry_.macroblocks();
    launch(stream, {all_.columns, all_.rows, all_.count}, CountBins{all_});
    stream.clear(memory_.bin_offsets + count, sizeof(*memory_.bin_offsets));
    prefix_sums(stream, memory_.bin_offsets, count + 1, memory_.scan_scratch);
    DownloadWords starts{.to = reinterpret_cast<std::uint32_t*>(bin_starts_.get()), .words = 1};
    for (int i = 0; i <= all_.count; ++i)
      starts.from[i] = memory_.bin_offsets + i * geometry_.macroblocks();
    launch(stream, {1, 1, all_.count + 1}, starts);
    queue_.wait();
    return starts.to;
  }

  std::vector<CodedPicture> write_slices() {
    const std::uint32_t* starts = count_bins();
    std::vector<CabacCoder::Slice> slices;
    for (int i = 0; i < all_.count; ++i) {
      const auto states = context::initial_states(all_.pictures[i].type, all_.pictures[i].slice_qp);
      slices.push_back({.contexts = {states.begin(), states.end()},
                        .bin_count = starts[i + 1] - starts[i],
                        .bytes = std::move(task_.headers[i])});
    }
    cabac_.encode(queue_, slices, [&](std::span<const BinRange> ranges) {
      WriteBins write{all_};
      std::ranges::copy(ranges, write.ranges);
      launch(queue_.stream(), {all_.columns, all_.rows, static_cast<int>(ranges.size())}, write);
    });

    std::vector<CodedPicture> coded;
    for (int i = 0; i < all_.count; ++i) {
      coded.push_back({.number = task_.group.pictures[i].frame.number,
                       .is_key = all_.pictures[i].type == PictureType::kI,
                       .bytes = slice_unit(std::move(slices[i].bytes), slices[i].bin_count,
                                           geometry_.macroblocks())});
      if (geometry_.settings().keeps_reconstruction)
        coded.back().reconstruction = download(all_.pictures[i].output.samples);
    }
    return coded;
  }

  std::vector<std::uint8_t> download(const Picture420& picture) const {
    const FrameFormat& format = geometry_.settings().format;
    std::vector<std::uint8_t> samples(std::size_t{3} * format.width * format.height / 2);
    auto* next = reinterpret_cast<std::byte*>(samples.data());
    for (int i = 0; i < 3; ++i) {
      const Plane to = packed_at(next, format.plane_shape(i), 1);
      Plane from = to;
      from.data = reinterpret_cast<std::byte*>(picture.planes[i].origin);
      from.pitch = picture.planes[i].pitch;
      queue_.stream().copy(from, to);
      next += to.frame_stride;
    }
    queue_.wait();
    return samples;
  }

  const Geometry& geometry_;
  Buffer buffer_;
  Scratch scratch_;
  GroupMemory memory_;
  Buffer bin_starts_;
  CabacCoder cabac_;
  std::unique_ptr<Event> anchor_done_;
  WorkQueue queue_;
  GroupTask task_;
  PictureSet all_{};  ///< the group's pictures
};

class Coder final : public GroupCoder {
 public:
  Coder(const Settings& settings, Device& device)
      : geometry_(settings),
        device_(device),
        headers_(settings),
        anchors_(device.make_pool(device.space())),
        anchor_stream_(device.make_urgent_stream()) {}

  MemoryAmount memory(int groups) const override {
    const MemoryAmount each = GroupWorker::memory(geometry_);
    return {.host = groups * each.host,
            .device = groups * each.device + (groups + 1) * geometry_.reconstruction_bytes(true)};
  }

  std::future<std::vector<CodedPicture>> submit(Group group) override {
    GroupTask task{.group = std::move(group),
                   .anchor = anchors_.acquire(geometry_.reconstruction_bytes(true))};
    task.headers = headers_.write(task.group);
    task.last_anchor = std::exchange(last_anchor_, task.anchor);
    std::unique_ptr<GroupWorker> worker = take_idle_worker();
    if (!worker) worker = std::make_unique<GroupWorker>(geometry_, device_);
    worker->start(std::move(task), *anchor_stream_);
    return std::async(std::launch::async, &Coder::finish, this, std::move(worker));
  }

 private:
  std::vector<CodedPicture> finish(std::unique_ptr<GroupWorker> worker) {
    std::vector<CodedPicture> pictures = worker->finish();
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
    return pictures;
  }

  std::unique_ptr<GroupWorker> take_idle_worker() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<GroupWorker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  Geometry geometry_;
  Device& device_;
  SliceHeaders headers_;
  BufferPool anchors_;
  Buffer last_anchor_;
  std::unique_ptr<Stream> anchor_stream_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<GroupWorker>> idle_;
};

}  // namespace

std::unique_ptr<GroupCoder> make_coder(const Settings& settings, Device& device) {
  return std::make_unique<Coder>(settings, device);
}

}  // namespace framepipe::encode::h26x::h264
