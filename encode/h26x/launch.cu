#include <cub/device/device_scan.cuh>

#include "encode/h26x/bins.h"
#include "encode/h26x/cabac_kernels.h"
#include "encode/h26x/launch.cuh"
#include "encode/h26x/lookahead_kernels.h"

namespace framepipe::encode::h26x {

void prefix_sums_on_gpu(Stream& stream, std::uint32_t* values, int count, std::byte* scratch) {
  std::size_t bytes = prefix_sums_scratch_bytes(count);
  check_cuda(cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count,
                                           static_cast<CudaStream&>(stream).handle()),
             "add up a list");
}

FRAMEPIPE_GRID_KERNEL(GatherWords);
FRAMEPIPE_GRID_KERNEL(DownloadStreamStarts);

FRAMEPIPE_GRID_KERNEL(CopyIn);
FRAMEPIPE_GRID_KERNEL(Halve);
FRAMEPIPE_GRID_KERNEL(MeasureTexture);
FRAMEPIPE_GRID_KERNEL(SearchLevel);
FRAMEPIPE_GRID_KERNEL(ClearCosts);
FRAMEPIPE_GRID_KERNEL(MeasurePrediction);
FRAMEPIPE_GRID_KERNEL(ClearWorth);
FRAMEPIPE_GRID_KERNEL(Propagate);
FRAMEPIPE_GRID_KERNEL(SetQpOffsets);

FRAMEPIPE_GRID_KERNEL(EachChunk<CountContexts>);
FRAMEPIPE_GRID_KERNEL(EachChunk<SortByContext>);
FRAMEPIPE_GRID_KERNEL(BracketHeads);
FRAMEPIPE_GRID_KERNEL(InheritStates);
FRAMEPIPE_GRID_KERNEL(BracketStates);
FRAMEPIPE_GRID_KERNEL(ResolveStates);
FRAMEPIPE_GRID_KERNEL(EachChunk<GatherStates>);
FRAMEPIPE_GRID_KERNEL(EachChunk<TryRanges>);
FRAMEPIPE_GRID_KERNEL(EachChunk<ResolveRanges>);
FRAMEPIPE_GRID_KERNEL(EachChunk<AddUpCode>);
FRAMEPIPE_GRID_KERNEL(EachChunk<DownloadCode>);

}  // namespace framepipe::encode::h26x
