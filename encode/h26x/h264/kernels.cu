#include "encode/h26x/h264/deblock.h"
#include "encode/h26x/h264/intra.h"
#include "encode/h26x/h264/mode_decision.h"
#include "encode/h26x/h264/syntax.h"
#include "encode/h26x/launch.cuh"
#include "encode/h26x/motion_search.h"

namespace framepipe::encode::h26x {

FRAMEPIPE_GRID_KERNEL(SearchCells<h264::PictureSet>);
FRAMEPIPE_GRID_KERNEL(SearchPartitions<h264::PictureSet>);
FRAMEPIPE_GRID_KERNEL(SearchPairs<h264::PictureSet>);
FRAMEPIPE_GRID_KERNEL(h264::EstimateIntra);
FRAMEPIPE_WAVEFRONT_KERNEL(h264::DecideModes);
FRAMEPIPE_GRID_KERNEL(h264::PredictVectors);
FRAMEPIPE_GRID_KERNEL(h264::CodeInter);
FRAMEPIPE_WAVEFRONT_KERNEL(h264::CodeIntra);
FRAMEPIPE_GRID_KERNEL(h264::FindLastQps);
FRAMEPIPE_GRID_KERNEL(h264::InheritQps);
FRAMEPIPE_GRID_KERNEL(h264::Deblock);
FRAMEPIPE_GRID_KERNEL(PadEdges<h264::PictureSet, std::uint8_t>);
FRAMEPIPE_GRID_KERNEL(h264::FilterHalfSamples);
FRAMEPIPE_GRID_KERNEL(CountBins<h264::PictureSet>);
FRAMEPIPE_GRID_KERNEL(WriteBins<h264::PictureSet>);

}  // namespace framepipe::encode::h26x
