#pragma once

// The instructions that CUDA C++ has no name for. In the fragment layouts, a lane's `row` is
// `lane / 4` and its `pair` is `lane % 4`.

#include <cstdint>

namespace framepipe::kernels::cuda {

// Older devices are never given a kernel that uses these: see has_band_path.
#if __CUDA_ARCH__ >= 800
#define FRAMEPIPE_PTX(...) asm volatile(__VA_ARGS__)
#else
#define FRAMEPIPE_PTX(...) __trap()
#endif

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// `sums += a * b` on the tensor cores, for a 16x16 `a` and a 16x8 `b` of halves.
/// - a: x, y hold rows `row` and `row + 8` at columns `2 pair` and the next; z, w, 8 columns on.
/// - b: x holds column `row` at rows `2 pair` and the next; y, 8 rows on.
/// - sums: [0], [1] are row `row` at columns `2 pair` and the next; [2], [3], 8 rows on.
__device__ inline void multiply_add([[maybe_unused]] float (&sums)[4],
                                    [[maybe_unused]] const uint4& a,
                                    [[maybe_unused]] const uint2& b) {
  FRAMEPIPE_PTX(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/// Four floats, each rounded and saturated to a byte. From sm_86 on, that is two instructions.
__device__ inline std::uint32_t to_bytes([[maybe_unused]] const float (&values)[4]) {
  std::uint32_t bytes = 0;
  FRAMEPIPE_PTX(
      "{.reg .s32 a, b, c, d, high;"
      "cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2; cvt.rni.s32.f32 c, %3; cvt.rni.s32.f32 d, %4;"
      "cvt.pack.sat.u8.s32.b32 high, d, c, 0; cvt.pack.sat.u8.s32.b32 %0, b, a, high;}"
      : "=r"(bytes)
      : "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]));
  return bytes;
}

/// Transposes an 8x8 matrix of 16-bit values, of which a lane holds row `row` at `2 pair` and the
/// next.
__device__ inline std::uint32_t transpose_8x8(std::uint32_t pair) {
  FRAMEPIPE_PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  return pair;
}

/// Each lane names 16 bytes of shared memory. Word i of the result is word `pair` of those that
/// lane `8 i + row` named.
__device__ inline uint4 load_matrices([[maybe_unused]] const uint4* shared) {
  uint4 words{};
  FRAMEPIPE_PTX("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                : "r"(shared_address(shared))
                : "memory");
  return words;
}

#undef FRAMEPIPE_PTX

}  // namespace framepipe::kernels::cuda
