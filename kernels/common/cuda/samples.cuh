#pragma once

// Packs samples into 32-bit words and unpacks them, so that one memory access moves several.

#include <cstdint>
#include <type_traits>

#include "kernels/common/math.h"

namespace framepipe::kernels::cuda {

/// `N` samples that move in as few accesses as there can be. Index it only with constants.
template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packed {
  static constexpr int kLength = N;
  static constexpr int kPerWord = 4 / sizeof(T);

  std::uint32_t words[N / kPerWord];

  /// `samples` is aligned as a Packed is.
  __device__ static Packed load(const T* samples) {
    return *reinterpret_cast<const Packed*>(samples);
  }
  __device__ void store(T* samples) const { *reinterpret_cast<Packed*>(samples) = *this; }

  /// For 16 bytes that are not wanted again soon. The caches give them up first.
  __device__ void store_last(T* samples) const {
    __stcs(reinterpret_cast<uint4*>(samples), {words[0], words[1], words[2], words[3]});
  }

  /// Packs the sample that starts at `byte` of each of `values`, and ignores their other bits.
  __device__ static Packed pack(const std::uint32_t (&values)[N], int byte = 0) {
    Packed packed;
#pragma unroll
    for (int word = 0; word < N / kPerWord; ++word) {
      const std::uint32_t* value = values + word * kPerWord;
      if constexpr (sizeof(T) == 1) {
        packed.words[word] =
            __byte_perm(__byte_perm(value[0], value[1], 0x40 + 0x11 * byte),
                        __byte_perm(value[2], value[3], 0x40 + 0x11 * byte), 0x5410);
      } else if constexpr (sizeof(T) == 2) {
        packed.words[word] = __byte_perm(value[0], value[1], 0x5410 + 0x1111 * byte);
      } else {
        packed.words[word] = value[0];
      }
    }
    return packed;
  }

  __device__ static Packed filled(std::uint32_t sample) {
    Packed packed;
#pragma unroll
    for (std::uint32_t& word : packed.words)
      word = sample * (sizeof(T) == 1 ? 0x01010101U : 0x10001U);
    return packed;
  }

  /// Zeroes all but the first `bytes`, which may be negative or more than there are.
  __device__ void clear_from(int bytes) {
    if (bytes >= static_cast<int>(sizeof words)) return;
#pragma unroll
    for (int word = 0; word < N / kPerWord; ++word)
      words[word] &= (1ULL << 8 * min(max(bytes - 4 * word, 0), 4)) - 1;
  }

  __device__ std::uint32_t operator[](int index) const {
    return sizeof(T) == 4 ? words[index] : widen(index, 0);
  }

  /// Adds a sample, `times` a number under 256, to `sum` in one instruction, which runs on a
  /// different unit from those of `[]`.
  __device__ std::uint32_t plus(int index, std::uint32_t sum, std::uint32_t times = 1) const {
    const std::uint32_t picker = times << 8 * (index % kPerWord);
    return sizeof(T) == 1 ? __dp4a(words[index / kPerWord], picker, sum)
                          : __dp2a_lo(words[index / kPerWord], picker, sum);
  }

  /// A sample as a float. It avoids the conversion instruction, which runs at an eighth of the rate
  /// of an addition.
  __device__ float as_float(int index) const {
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(words[index]);
    } else {
      return __uint_as_float(widen(index, 0x4b000000U)) - 0x1p23F;
    }
  }

 private:
  /// The sample, with the two high bytes of `high` above it.
  __device__ std::uint32_t widen(int index, std::uint32_t high) const {
    const int place = index % kPerWord;
    return __byte_perm(words[index / kPerWord], high,
                       sizeof(T) == 1 ? 0x7640 + place : 0x7610 + 0x22 * place);
  }
};

/// The widest single access.
template <typename T>
using Chunk = Packed<T, 16 / sizeof(T)>;

/// `value` rounded and saturated, in the low 16 bits.
__device__ inline std::uint32_t to_code(float value, float max_value) {
  return __float_as_uint(fminf(fmaxf(value, 0.0F), max_value) + kRoundingBias);
}

}  // namespace framepipe::kernels::cuda
