#include "encode/h26x/hevc/coder.h"

#include <array>

#include "encode/h26x/hevc/deblock.h"
#include "encode/h26x/hevc/headers.h"
#include "encode/h26x/hevc/intra.h"
#include "encode/h26x/hevc/mode_decision.h"
#include "encode/h26x/hevc/syntax.h"
#include "encode/h26x/hevc/tree_qps.h"
#include "encode/h26x/motion_search.h"
#include "encode/h26x/nal_unit.h"
#include "encode/h26x/pipelined_coder.h"

namespace framepipe::encode::h26x::hevc {
namespace {

using kernels::Scratch;

struct Codec {
  using Set = PictureSet;
  using Header = BitWriter;

  /// For I-frames, P-frames, the B-frames that are references, and the other B-frames.
  static int bit_cost(int kind) { return std::array{400, 440, 530, 630}[kind]; }

  Settings settings;
  FrameLayout frame;
  std::int64_t last_key = 0;

  explicit Codec(const Settings& wanted) : settings(wanted), frame(lay_out_frame(wanted.format)) {}

  Set empty_set() const {
    // A temporal vector is at most 8 times as long as its source, and must still fit in a Motion.
    constexpr int kLongestVector = 4000;
    return {{.columns = frame.columns,
             .rows = frame.rows,
             .vector_limit = make_vector(kLongestVector, kLongestVector),
             .effort = settings.effort},
            settings.format.depth};
  }

  Reconstruction lay_out_reconstruction(Scratch& scratch, bool is_reference) const {
    Reconstruction picture{.motion = scratch.array<Motion>(frame.cell_count())};
    for (int i = 0; i < 3; ++i)
      picture.samples.planes[i] = lay_out_plane<std::uint16_t>(scratch, frame, i);
    if (!is_reference) return picture;
    picture.phases = lay_out_plane<std::uint8_t>(scratch, frame, 0, 16);
    picture.phase_stride = luma_stride(picture.phases, frame);
    return picture;
  }

  /// What a picture needs until its bins are coded, less what lies with the other pictures'.
  PictureView lay_out_picture(Scratch& scratch) const {
    const std::size_t trees = empty_set().tree_address(0, empty_set().tree_rows());
    PictureView view{};
    view.proposals = scratch.array<Proposal>(frame.cell_count());
    view.trees = scratch.array<CodingTree>(trees);
    view.levels = scratch.array<LevelGroup>(CodingTree::kGroups * trees);
    return view;
  }

  /// Takes the pictures in decoding order.
  Header begin_picture(const Group& group, int place, PictureView& view) {
    const Picture& picture = group.pictures[place];
    const FrameView source{frame, picture.frame.memory.get()};
    view.fine_source = {{source.fine_plane(0), source.fine_plane(1), source.fine_plane(2)}};
    view.colocated = colocated_list(picture);
    for (int list = 0; list < view.list_count(); ++list) {
      view.output.distances[list] =
          static_cast<int>(picture.frame.number - group.frame_at(picture.references[list])->number);
    }
    if (picture.type == PictureType::kI) last_key = picture.frame.number;
    return slice_header(group, place, last_key, view.slice_qp);
  }

  /// Makes every decision, and finishes the first `references` pictures as a decoder would.
  void reconstruct(Stream& stream, const Set& set, int references, std::uint32_t* ticket) const {
    const Grid cells{set.columns, set.rows, set.count};
    const auto runs = [&](int columns) {
      return Grid{ceil_div(set.tree_columns(), columns), set.tree_rows(), set.count};
    };
    const Grid trees = runs(1);
    const PictureType type = set.pictures[0].type;
    launch(stream, trees, StartTrees{set});
    if (type != PictureType::kI) {
      search_motion(stream, set);
      launch(stream, cells, EstimateIntra{set});
      // No anchor waits for a B-frame, and more of one is skipped, so its tiles are larger.
      const int scale = type == PictureType::kB ? 2 : 1;
      const DecideModes decide{set, scale * kTileColumns, scale * kTileRows};
      launch_wavefront(stream, runs(decide.tile_width), ticket, decide);
      launch(stream, cells, CodeMotion{set});
      launch_teams(stream, trees, CodeInter{set});
    }
    launch_teams(stream, trees, ChooseIntra{set});
    // In a key frame each run would only wait for the one before it.
    const CodeIntra intra{set, type == PictureType::kI ? set.tree_columns() : kTileColumns};
    launch_wavefront(stream, {2 * runs(intra.run_columns).width, trees.height, set.count}, ticket,
                     intra);
    launch(stream, trees, PredictQps{set});

    const int filtered =
        settings.keeps_reconstruction || settings.writes_hashes ? set.count : references;
    if (filtered > 0)
      launch(stream, {2 * set.columns + 1, 2 * set.rows + 1, filtered}, Deblock{set});
    if (references == 0) return;
    const PadEdges<Set, std::uint16_t> pad{set};
    launch(stream, pad.grid(references), pad);
    launch(stream,
           {2 * set.columns + kSearchMargin / 4, set.rows + kSearchMargin / 8, 4 * references},
           FilterPhases{set});
  }

  static ContextStates initial_contexts(const PictureView& view) {
    return context::initial_states(view.type, view.slice_qp);
  }

  std::vector<std::uint8_t> end_picture(Header header, std::span<const CabacCoder::Code> codes,
                                        std::int64_t bins, const PictureView& view,
                                        const WorkQueue& queue) const {
    std::vector<std::uint8_t> units = slice_unit(std::move(header), codes);
    append_zero_words(units, bins, std::int64_t{384} * settings.format.depth * frame.cell_count());
    if (settings.writes_hashes) {
      const std::vector<std::uint8_t> hash =
          picture_hash_message(download(queue, view.output.samples, coded_format(settings.format)));
      units.insert(units.end(), hash.begin(), hash.end());
    }
    return units;
  }
};

}  // namespace

std::unique_ptr<GroupCoder> make_coder(const Settings& settings, Device& device) {
  return std::make_unique<PipelinedCoder<Codec>>(settings, device);
}

}  // namespace framepipe::encode::h26x::hevc
