#include "encode/h26x/cabac.h"

#include <gmock/gmock.h>

#include <random>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "encode/h26x/nal_unit.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

namespace h26x = encode::h26x;

using States = h26x::ContextStates;

/// The coder of H.264's 9.3.4, one bin after another.
class SerialCoder {
 public:
  explicit SerialCoder(const States& states) : states_(states) {}

  const States& states() const { return states_; }

  std::vector<std::uint8_t> encode(std::span<const h26x::Bin> bins) {
    for (const h26x::Bin bin : bins) {
      const int context = bin / 2;
      if (context == h26x::kBypassContext) {
        bypass(bin % 2);
      } else if (context == h26x::kTerminateContext) {
        narrow(2, bin % 2 != 0);
      } else {
        std::uint8_t& state = states_.states[context];
        narrow(h26x::lps_ranges(state / 2) >> (range_ / 64 % 4 * 8) & 255, bin % 2 != state % 2);
        state = h26x::next_state(state, bin % 2);
      }
    }
    put(low_ >> 9 & 1);
    bits_.u(2, (low_ >> 7 & 3) | 1);
    return bits_.bytes();
  }

 private:
  void narrow(int lps_range, bool is_lps) {
    if (is_lps) low_ += range_ - lps_range;
    for (range_ = is_lps ? lps_range : range_ - lps_range; range_ < 256; range_ *= 2) {
      low_ *= 2;
      shift_out();
    }
  }

  void bypass(int value) {
    low_ = 2 * low_ + value * range_;
    shift_out();
  }

  void shift_out() {
    if (low_ >= 512 && low_ < 1024) {
      ++outstanding_;
      low_ -= 512;
    } else {
      put(low_ / 1024);
      low_ %= 1024;
    }
  }

  void put(int bit) {
    if (!std::exchange(is_first_, false)) bits_.u(1, bit);
    for (; outstanding_ > 0; --outstanding_) bits_.u(1, 1 - bit);
  }

  States states_;
  h26x::BitWriter bits_;
  int low_ = 0;
  int range_ = 510;
  int outstanding_ = 0;
  bool is_first_ = true;
};

/// Each kind of bins defeats one of the parallel coder's shortcuts: states that never meet, long
/// runs with no LPS, and carries that travel far.
std::vector<h26x::Bin> make_bins(int kind, int count, std::mt19937& random) {
  std::vector<h26x::Bin> bins;
  for (int i = 1; i < count; ++i) {
    const int context = random() % h26x::kMaxContexts;
    const int mixed = i % 97 == 0 ? 2 * h26x::kTerminateContext
                      : i % 5 == 0
                          ? 2 * h26x::kBypassContext + context % 2
                          : 2 * context + (static_cast<int>(random() % 200) < context ? 1 : 0);
    bins.push_back(kind == 0   ? mixed
                   : kind == 1 ? (i % 3001 == 0 ? 1 : 0)
                   : kind == 2 ? i % 2
                   : kind == 3 ? 2 * h26x::kBypassContext + (i % 2500 != 0 ? 1 : 0)
                               : (i % 37 == 0 ? 1 : 0));
  }
  bins.push_back(2 * h26x::kTerminateContext + 1);
  return bins;
}

void expect_the_serial_code(Device& device) {
  std::mt19937 random(9);
  std::vector<std::vector<h26x::Bin>> bins;
  std::vector<h26x::CabacCoder::BinStream> streams;
  std::vector<h26x::CabacCoder::Code> expected;
  States states;
  for (const int count : {1, 2, 511, 512, 513, 1400, 40'000, 3}) {
    for (int kind = 0; kind < 5; ++kind) {
      bins.push_back(make_bins(kind, count, random));
      streams.push_back({.bin_count = static_cast<std::uint32_t>(count)});
      // Of each seven streams, the last five start from the fork of the one before.
      const std::size_t place = (streams.size() - 1) % 7;
      if (place < 2) {
        for (std::uint8_t& state : states.states) state = random() % 126;
        streams.back().contexts = states;
      }
      expected.push_back(SerialCoder(states).encode(bins.back()));
      if (place == 0) continue;
      streams.back().fork = kind == 2 ? count : 1 + random() % count;
      SerialCoder head(states);
      head.encode(std::span(bins.back()).first(streams.back().fork));
      states = head.states();
    }
  }
  const h26x::WorkQueue queue(device);
  const auto upload = [&](const h26x::CabacWindow& window, std::span<const h26x::CabacPart> parts) {
    std::vector<h26x::Bin> staged(round_up<std::size_t>(
        parts.back().bins.offset + parts.back().count, h26x::kChunkBins * h26x::kTileChunks));
    int stream = window.first_stream;
    for (const h26x::CabacPart& part : parts) {
      for (std::uint32_t i = 0; i < part.count; ++i)
        h26x::Chunked<h26x::Bin>{staged.data(), part.bins.offset}[i] = bins[stream][part.first + i];
      ++stream;
    }
    queue.stream().copy_bytes(staged.data(), parts[0].bins.data, staged.size() * sizeof(h26x::Bin));
    queue.wait();
  };
  for (const h26x::CabacCoder::Capacity capacity :
       {h26x::CabacCoder::Capacity{700, 40}, {50'000, 3}, {300'000, 40}}) {
    const auto codes = h26x::CabacCoder(device, capacity).encode(queue, streams, upload);
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(codes.at(i) == expected[i]) << "stream " << i << " in " << capacity.bins;
  }
}

TEST(Cabac, GivesTheSerialCodersBytes) { expect_the_serial_code(*open_cpu_device(2)); }

TEST(Cabac, GivesTheSerialCodersBytesOnTheGpu) {
  FRAMEPIPE_NEED_GPU();
  expect_the_serial_code(*open_cuda_device(find_gpu(0)));
}

TEST(NalUnit, NeverHoldsAStartCode) {
  std::vector<std::uint8_t> stream;
  h26x::append_nal_unit(stream, std::vector<std::uint8_t>{9, 0, 0, 1, 0, 0, 0, 0, 4, 0, 0, 3});
  EXPECT_THAT(stream,
              ::testing::ElementsAre(0, 0, 0, 1, 9, 0, 0, 3, 1, 0, 0, 3, 0, 0, 4, 0, 0, 3, 3));
}

TEST(NalUnit, IsPaddedIfItHasTooManyBinsForItsBytes) {
  std::vector<std::uint8_t> unit(4 + 101, 0x55);
  h26x::append_zero_words(unit, 1000, 3072);
  EXPECT_EQ(unit.size(), 4 + 101);
  // 2000 bins need (2000 - 3072 / 32) * 3 / 32 bytes, or 179, and each word adds three.
  h26x::append_zero_words(unit, 2000, 3072);
  EXPECT_EQ(unit.size(), 4 + 179);
  EXPECT_THAT(std::span(unit).last(6), ::testing::ElementsAre(0, 0, 3, 0, 0, 3));
}

}  // namespace
}  // namespace framepipe::test
