#include "core/trace.h"

#if FRAMEPIPE_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace framepipe {

#if FRAMEPIPE_WITH_CUDA
TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace framepipe
