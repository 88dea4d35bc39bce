#pragma once

// Comes before any Highway header. Each target compiles every kernel once more, so only those that
// pay for it are kept.
#define HWY_DISABLED_TARGETS (~(HWY_BASELINE_TARGETS | HWY_NEON | HWY_AVX2 | HWY_AVX3))
