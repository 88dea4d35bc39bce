#include "encode/h26x/h264/deblock.h"
#include "encode/h26x/h264/intra.h"
#include "encode/h26x/h264/mode_decision.h"
#include "encode/h26x/h264/motion_search.h"
#include "encode/h26x/h264/syntax.h"
#include "encode/h26x/launch.cuh"

namespace framepipe::encode::h26x {

FRAMEPIPE_GRID_KERNEL(h264::SearchMacroblocks);
FRAMEPIPE_GRID_KERNEL(h264::SearchPartitions);
FRAMEPIPE_GRID_KERNEL(h264::SearchPairs);
FRAMEPIPE_GRID_KERNEL(h264::EstimateIntra);
FRAMEPIPE_WAVEFRONT_KERNEL(h264::DecideModes);
FRAMEPIPE_GRID_KERNEL(h264::PredictVectors);
FRAMEPIPE_GRID_KERNEL(h264::CodeInter);
FRAMEPIPE_WAVEFRONT_KERNEL(h264::CodeIntra);
FRAMEPIPE_GRID_KERNEL(h264::FindLastQps);
FRAMEPIPE_GRID_KERNEL(h264::InheritQps);
FRAMEPIPE_GRID_KERNEL(h264::Deblock);
FRAMEPIPE_GRID_KERNEL(h264::PadEdges);
FRAMEPIPE_GRID_KERNEL(h264::FilterHalfSamples);
FRAMEPIPE_GRID_KERNEL(h264::CountBins);
FRAMEPIPE_GRID_KERNEL(h264::WriteBins);

}  // namespace framepipe::encode::h26x
