#include "encode/h26x/h264/coder.h"

#include "encode/h26x/h264/deblock.h"
#include "encode/h26x/h264/headers.h"
#include "encode/h26x/h264/intra.h"
#include "encode/h26x/h264/mode_decision.h"
#include "encode/h26x/h264/syntax.h"
#include "encode/h26x/motion_search.h"
#include "encode/h26x/nal_unit.h"
#include "encode/h26x/pipelined_coder.h"

namespace framepipe::encode::h26x::h264 {
namespace {

using kernels::Scratch;

struct Codec {
  using Set = PictureSet;
  using Header = std::vector<std::uint8_t>;

  /// For I-frames, P-frames, the B-frames that are references, and the other B-frames.
  static int bit_cost(int kind) { return std::array{450, 500, 600, 720}[kind]; }

  Settings settings;
  FrameLayout frame;
  SliceHeaders headers;

  explicit Codec(const Settings& wanted)
      : settings(wanted), frame(lay_out_frame(wanted.format)), headers(wanted) {}

  Set empty_set() const {
    constexpr int kHorizontalRange = 2048;
    return {{.columns = frame.columns,
             .rows = frame.rows,
             .vector_limit = make_vector(4 * kHorizontalRange - 1,
                                         4 * choose_level(settings).vertical_range - 1),
             .effort = settings.effort}};
  }

  Reconstruction lay_out_reconstruction(Scratch& scratch, bool is_reference) const {
    Reconstruction picture{.motion = scratch.array<Motion>(std::size_t{4} * frame.cell_count())};
    for (int i = 0; i < 3; ++i) {
      picture.samples.planes[i] =
          lay_out_plane<std::uint8_t>(scratch, frame, i, i == 0 && is_reference ? 4 : 1);
    }
    picture.half_stride = luma_stride(picture.samples.planes[0], frame);
    return picture;
  }

  /// What a picture needs until its bins are coded, less what lies with the other pictures'.
  PictureView lay_out_picture(Scratch& scratch) const {
    const std::size_t count = frame.cell_count();
    PictureView view{};
    view.proposals = scratch.array<Proposal>(count);
    view.macroblocks = scratch.array<Macroblock>(count);
    view.levels = scratch.array<Levels>(6 * count);
    view.coded_qps = scratch.array<std::uint8_t>(count);
    view.effective_qps = scratch.array<std::uint8_t>(count);
    view.last_qps = scratch.array<std::uint8_t>(frame.rows);
    return view;
  }

  /// Takes the pictures in decoding order.
  Header begin_picture(const Group& group, int place, PictureView& /*view*/) {
    return headers.write(group, place);
  }

  /// Makes every decision, and finishes the first `references` pictures as a decoder would.
  void reconstruct(Stream& stream, const Set& set, int references, std::uint32_t* ticket) const {
    const Grid macroblocks{set.columns, set.rows, set.count};
    const auto runs = [&](int columns) {
      return Grid{ceil_div(set.columns, columns), set.rows, set.count};
    };
    const PictureType type = set.pictures[0].type;
    if (type != PictureType::kI) {
      search_motion(stream, set);
      launch(stream, macroblocks, EstimateIntra{set});
      const DecideModes decide = type == PictureType::kP ? DecideModes{set, kTileColumns, kTileRows}
                                                         : DecideModes{set, set.columns, set.rows};
      launch_wavefront(stream, runs(decide.tile_columns), ticket, decide);
      launch(stream, macroblocks, PredictVectors{set});
      launch(stream, macroblocks, CodeInter{set});
    }
    // In a key frame each run would only wait for the one before it.
    const CodeIntra intra{set, type == PictureType::kI ? set.columns : kTileColumns};
    launch_wavefront(stream, runs(intra.run_columns), ticket, intra);
    launch(stream, {set.rows, 1, set.count}, FindLastQps{set});
    launch(stream, macroblocks, InheritQps{set});

    const int filtered = settings.keeps_reconstruction ? set.count : references;
    if (filtered > 0)
      launch(stream, {2 * set.columns + 1, 2 * set.rows + 1, filtered}, Deblock{set});
    if (references == 0) return;
    const PadEdges<Set, std::uint8_t> pad{set};
    launch(stream, pad.grid(references), pad);
    constexpr int kMarginBlocks = kSearchMargin / 4;
    launch(stream, {2 * set.columns + kMarginBlocks, 2 * set.rows + kMarginBlocks, references},
           FilterHalfSamples{set});
  }

  static ContextStates initial_contexts(const PictureView& view) {
    return context::initial_states(view.type, view.slice_qp);
  }

  std::vector<std::uint8_t> end_picture(const Header& header,
                                        std::span<const CabacCoder::Code> codes, std::int64_t bins,
                                        const PictureView& /*view*/,
                                        const WorkQueue& /*queue*/) const {
    std::vector<std::uint8_t> slice = header;
    slice.insert(slice.end(), codes[0].begin(), codes[0].end());
    std::vector<std::uint8_t> unit;
    append_nal_unit(unit, slice);
    append_zero_words(unit, bins, std::int64_t{384} * 8 * frame.cell_count());
    return unit;
  }
};

}  // namespace

std::unique_ptr<GroupCoder> make_coder(const Settings& settings, Device& device) {
  return std::make_unique<PipelinedCoder<Codec>>(settings, device);
}

}  // namespace framepipe::encode::h26x::h264
