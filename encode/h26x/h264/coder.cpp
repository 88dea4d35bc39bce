// Each group in flight has a host thread, a stream and memory of its own. It waits for the anchor
// of the group before, codes its own anchor and hands that on, and only then turns to its B-frames.
// So only the anchors are coded one after another.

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

  /// The pictures in a group's widest layer.
  int layer_size() const { return ceil_div(settings_.longest_group(), 2); }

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

  /// What a picture needs only until its bins are coded.
  PictureView lay_out_picture(Scratch& scratch) const {
    const std::size_t count = macroblocks();
    return {.proposals = scratch.array<Proposal>(count),
            .macroblocks = scratch.array<Macroblock>(count),
            .levels = scratch.array<Levels>(6 * count),
            .coded_qps = scratch.array<std::uint8_t>(count),
            .effective_qps = scratch.array<std::uint8_t>(count),
            .bin_offsets = scratch.array<std::uint32_t>(count + 1),
            .progress = scratch.array<std::uint32_t>(frame_.rows),
            .last_qps = scratch.array<std::uint8_t>(frame_.rows)};
  }

 private:
  Settings settings_;
  FrameLayout frame_;
};

/// The device memory of one group in flight, less its anchor's reconstruction, which outlives it.
struct GroupMemory {
  std::vector<PictureView> layer;
  std::vector<Reconstruction> references;  ///< for the B-frames that are references
  std::vector<Reconstruction> leaves;      ///< for the others of one layer
  std::uint32_t* ticket;
  std::byte* scan_scratch;

  GroupMemory(const Geometry& geometry, Scratch& scratch)
      : ticket(scratch.array<std::uint32_t>(1)),
        scan_scratch(scratch.bytes(prefix_sums_scratch_bytes(geometry.macroblocks() + 1))) {
    const int longest = geometry.settings().longest_group();
    for (int i = 0; i < geometry.layer_size(); ++i)
      layer.push_back(geometry.lay_out_picture(scratch));
    for (int i = 0; i < (longest - 1) / 2; ++i)
      references.push_back(geometry.lay_out_reconstruction(scratch, true));
    for (int i = 0; i < longest / 2; ++i)
      leaves.push_back(geometry.lay_out_reconstruction(scratch, false));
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
  std::promise<void> anchor_done;
  std::future<void> last_anchor_done;
};

/// Codes one group at a time.
class GroupWorker {
 public:
  GroupWorker(const Geometry& geometry, Device& device)
      : geometry_(geometry),
        buffer_(device.allocate(device.space(), GroupMemory::bytes(geometry))),
        scratch_(buffer_.get()),
        memory_(geometry, scratch_),
        bin_counts_(device.allocate(MemorySpace::kHost, kBinCountBytes)),
        cabac_(device, geometry.window_bins()),
        anchor_queue_(device, /*is_urgent=*/true),
        queue_(device) {}

  static MemoryAmount memory(const Geometry& geometry) {
    return CabacCoder::memory(geometry.window_bins()) +
           MemoryAmount{.host = kBinCountBytes, .device = GroupMemory::bytes(geometry)};
  }

  std::vector<CodedPicture> code(GroupTask& task) {
    const std::vector<Picture>& pictures = task.group.pictures;
    std::vector<CodedPicture> coded(pictures.size());
    std::vector<Reconstruction> outputs(pictures.size());
    std::size_t references_used = 0;
    if (pictures.front().type != PictureType::kI) task.last_anchor_done.get();
    for (int layer = 0; layer < task.group.layer_count(); ++layer) {
      // The references come first, so that the kernels that only they need can take a prefix.
      std::vector<std::size_t> places;
      for (std::size_t place = 0; place < pictures.size(); ++place) {
        if (pictures[place].layer == layer)
          places.insert(pictures[place].is_reference ? places.begin() : places.end(), place);
      }
      PictureSet set = empty_set();
      int references = 0;
      for (const std::size_t place : places) {
        outputs[place] = layer == 0                     ? anchor_in(task.anchor)
                         : pictures[place].is_reference ? memory_.references.at(references_used++)
                                                        : memory_.leaves.at(set.count - references);
        references += pictures[place].is_reference ? 1 : 0;
        set.pictures[set.count] = view_of(task, outputs, place, memory_.layer.at(set.count));
        ++set.count;
      }
      reconstruct((layer == 0 ? anchor_queue_ : queue_).stream(), set, references);
      if (layer == 0) {
        anchor_queue_.wait();
        task.anchor_done.set_value();
      }
      const std::span<const std::uint32_t> bin_counts = count_bins(set);
      for (int i = 0; i < set.count; ++i)
        coded[places[i]] = write_slice(task, places[i], set, i, bin_counts[i]);
    }
    return coded;
  }

 private:
  static constexpr std::size_t kBinCountBytes = kMaxLaunchPictures * sizeof(std::uint32_t);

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

  PictureView view_of(const GroupTask& task, std::span<const Reconstruction> outputs,
                      std::size_t place, PictureView view) const {
    const Picture& picture = task.group.pictures[place];
    const FrameView frame{geometry_.frame(), picture.frame.memory.get()};
    view.type = picture.type;
    view.qp = picture.qp;
    view.slice_qp = slice_qp_of(picture, geometry_.macroblocks());
    view.bit_cost = bit_cost_of(picture, geometry_.macroblocks());
    view.source = {{frame.plane(0), frame.plane(1), frame.plane(2)}};
    view.cells = frame.cells();
    view.qp_offsets = frame.qp_offsets();
    view.output = outputs[place];
    for (int list = 0; list < view.list_count(); ++list) {
      const int reference = picture.references[list];
      view.coarse_vectors[list] = frame.vectors(0, list);
      view.references[list] =
          reference == Picture::kLastAnchor ? anchor_in(task.last_anchor) : outputs[reference];
    }
    return view;
  }

  /// Makes every decision, and finishes the first `references` pictures as a decoder would.
  void reconstruct(Stream& stream, const PictureSet& set, int references) const {
    const auto macroblocks = [&](int each) {
      return Grid{set.columns, set.rows, each * set.count};
    };
    if (set.pictures[0].type != PictureType::kI) {
      launch(stream, macroblocks(2), SearchMacroblocks{set});
      if (set.pictures[0].type == PictureType::kP) {
        launch(stream, macroblocks(4), SearchPartitions{set});
      } else {
        launch(stream, macroblocks(1), SearchPairs{set});
      }
      launch(stream, macroblocks(1), EstimateIntra{set});
      launch_wavefront(stream, set.rows, set.count, memory_.ticket, DecideModes{set});
      launch(stream, macroblocks(1), CodeInter{set});
    }
    for (int i = 0; i < set.count; ++i)
      stream.clear(set.pictures[i].progress, set.rows * sizeof(std::uint32_t));
    launch_wavefront(stream, set.rows, set.count, memory_.ticket, CodeIntra{set});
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

  std::span<const std::uint32_t> count_bins(const PictureSet& set) const {
    Stream& stream = queue_.stream();
    const std::span counts(reinterpret_cast<std::uint32_t*>(bin_counts_.get()), set.count);
    launch(stream, {set.columns, set.rows, set.count}, CountBins{set});
    for (int i = 0; i < set.count; ++i) {
      std::uint32_t* total = set.pictures[i].bin_offsets + geometry_.macroblocks();
      stream.clear(total, sizeof(*total));
      prefix_sums(stream, set.pictures[i].bin_offsets, geometry_.macroblocks() + 1,
                  memory_.scan_scratch);
      stream.copy_bytes(total, &counts[i], sizeof(*total));
    }
    queue_.wait();
    return counts;
  }

  CodedPicture write_slice(GroupTask& task, std::size_t place, const PictureSet& set, int index,
                           std::uint32_t bin_count) {
    const PictureView& view = set.pictures[index];
    const std::vector<std::uint8_t> code =
        cabac_.encode(queue_, context::initial_states(view.type, view.slice_qp), bin_count,
                      [&](std::uint32_t first, std::uint32_t count, Chunked<Bin> bins) {
                        launch(queue_.stream(), {set.columns, set.rows},
                               WriteBins{set, index, first, count, bins});
                      });
    CodedPicture coded{.number = task.group.pictures[place].frame.number,
                       .is_key = view.type == PictureType::kI,
                       .bytes = slice_unit(std::move(task.headers[place]), code, bin_count,
                                           geometry_.macroblocks())};
    if (geometry_.settings().keeps_reconstruction)
      coded.reconstruction = download(view.output.samples);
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
  Buffer bin_counts_;
  CabacCoder cabac_;
  WorkQueue anchor_queue_;
  WorkQueue queue_;
};

class Coder final : public GroupCoder {
 public:
  Coder(const Settings& settings, Device& device)
      : geometry_(settings),
        device_(device),
        headers_(settings),
        anchors_(device.make_pool(device.space())) {}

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
    task.last_anchor_done = std::exchange(last_anchor_done_, task.anchor_done.get_future());
    // A task that fails breaks its promise, and so the groups after it fail too.
    return std::async(
        std::launch::async, [this](GroupTask own) { return code(own); }, std::move(task));
  }

 private:
  std::vector<CodedPicture> code(GroupTask& task) {
    std::unique_ptr<GroupWorker> worker = take_idle_worker();
    if (!worker) worker = std::make_unique<GroupWorker>(geometry_, device_);
    std::vector<CodedPicture> pictures = worker->code(task);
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
  std::future<void> last_anchor_done_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<GroupWorker>> idle_;
};

}  // namespace

std::unique_ptr<GroupCoder> make_coder(const Settings& settings, Device& device) {
  return std::make_unique<Coder>(settings, device);
}

}  // namespace framepipe::encode::h26x::h264
