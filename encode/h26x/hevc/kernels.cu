#include "encode/h26x/hevc/deblock.h"
#include "encode/h26x/hevc/intra.h"
#include "encode/h26x/hevc/mode_decision.h"
#include "encode/h26x/hevc/syntax.h"
#include "encode/h26x/hevc/tree_qps.h"
#include "encode/h26x/launch.cuh"
#include "encode/h26x/motion_search.h"

namespace framepipe::encode::h26x {

FRAMEPIPE_GRID_KERNEL(hevc::StartTrees);
FRAMEPIPE_GRID_KERNEL(SearchCells<hevc::PictureSet>);
FRAMEPIPE_GRID_KERNEL(SearchPartitions<hevc::PictureSet>);
FRAMEPIPE_GRID_KERNEL(SearchPairs<hevc::PictureSet>);
FRAMEPIPE_GRID_KERNEL(hevc::EstimateIntra);
FRAMEPIPE_WAVEFRONT_KERNEL(hevc::DecideModes);
FRAMEPIPE_GRID_KERNEL(hevc::CodeMotion);
FRAMEPIPE_TEAM_KERNEL(hevc::CodeInter);
FRAMEPIPE_TEAM_KERNEL(hevc::ChooseIntra);
FRAMEPIPE_WAVEFRONT_KERNEL(hevc::CodeIntra);
FRAMEPIPE_GRID_KERNEL(hevc::PredictQps);
FRAMEPIPE_GRID_KERNEL(hevc::Deblock);
FRAMEPIPE_GRID_KERNEL(PadEdges<hevc::PictureSet, std::uint16_t>);
FRAMEPIPE_GRID_KERNEL(hevc::FilterPhases);
FRAMEPIPE_GRID_KERNEL(CountBins<hevc::PictureSet>);
FRAMEPIPE_GRID_KERNEL(WriteBins<hevc::PictureSet>);

}  // namespace framepipe::encode::h26x
