#include "encode/h26x/cabac.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "encode/h26x/bit_writer.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

namespace h26x = encode::h26x;

using States = std::array<std::uint8_t, h26x::kMaxContexts>;

/// The coder of H.264's 9.3.4, one bin after another.
class SerialCoder {
 public:
  explicit SerialCoder(const States& states) : states_(states) {}

  std::vector<std::uint8_t> encode(const std::vector<h26x::Bin>& bins) {
    for (const h26x::Bin bin : bins) {
      const int context = bin / 2;
      if (context == h26x::kBypassContext) {
        bypass(bin % 2);
      } else if (context == h26x::kTerminateContext) {
        narrow(2, bin % 2 != 0);
      } else {
        std::uint8_t& state = states_[context];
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
  std::vector<h26x::CabacCoder::Slice> slices;
  std::vector<std::vector<std::uint8_t>> expected;
  for (const int count : {1, 2, 511, 512, 513, 1400, 40'000, 3}) {
    for (int kind = 0; kind < 5; ++kind) {
      States states;
      for (std::uint8_t& state : states) state = random() % 126;
      bins.push_back(make_bins(kind, count, random));
      const std::vector<std::uint8_t> header(kind, 0xff);
      slices.push_back({{states.begin(), states.end()}, static_cast<std::uint32_t>(count), header});
      expected.push_back(SerialCoder(states).encode(bins.back()));
      expected.back().insert(expected.back().begin(), header.begin(), header.end());
    }
  }
  const h26x::WorkQueue queue(device);
  const auto upload = [&](std::span<const h26x::BinRange> ranges) {
    for (const h26x::BinRange& range : ranges) {
      std::vector<h26x::Bin> staged(
          round_up<std::size_t>(range.count, h26x::kChunkBins * h26x::kTileChunks));
      for (std::uint32_t i = 0; i < range.count; ++i)
        h26x::Chunked<h26x::Bin>{staged.data()}[i] = bins[range.slice][range.first + i];
      queue.stream().copy_bytes(staged.data(), range.bins.data, staged.size() * sizeof(h26x::Bin));
      queue.wait();
    }
  };
  for (const int window : {700, 50'000, 300'000}) {
    std::vector<h26x::CabacCoder::Slice> coded = slices;
    h26x::CabacCoder(device, window).encode(queue, coded, upload);
    for (std::size_t i = 0; i < coded.size(); ++i)
      EXPECT_TRUE(coded[i].bytes == expected[i]) << "slice " << i << " in windows of " << window;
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

}  // namespace
}  // namespace framepipe::test
