#include <array>

#include "tests/library/fixture.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Processing : public LibraryTest {
 protected:
  const ArrayFormat grey{.width = 37, .height = 21, .gpu = gpu()};
};

TEST_P(Processing, KeepsToTheCallersStrides) {
  for (const auto type : {SampleType::kU8, SampleType::kU16}) {
    for (const int channels : {1, 3}) {
      const int size = size_of(type);
      const ArrayFormat format{37, 5, channels, type, 8 * size, gpu()};
      const int row = format.width * channels * size;
      const ArrayView from{nullptr, 3, row + size, 6 * (row + size)};
      const ArrayView to{nullptr, 3, row + 3 * size, 7 * (row + 3 * size)};
      // Each ends with its last row, so that a sanitizer sees any access past it.
      const auto bytes_of = [&](const ArrayView& view) {
        return size + 2 * view.frame_stride + 4 * view.row_stride + row;
      };
      const std::string source = noise(bytes_of(from));
      std::string expected(bytes_of(to), 'x');
      const Buffer input = upload(source);
      const Buffer output = upload(expected);
      for (int frame = 0; frame < 3; ++frame) {
        for (int y = 0; y < format.height; ++y) {
          expected.replace(size + frame * to.frame_stride + y * to.row_stride, row, source,
                           size + frame * from.frame_stride + y * from.row_stride, row);
        }
      }
      const auto placed = [&](ArrayView view, const Buffer& memory) {
        view.data = memory.get() + size;
        return view;
      };

      Processor processor(config_of("[dwt: {wavelet: cdf53}, idwt]"), format);
      EXPECT_EQ(processor.outputs(), std::vector{format});
      EXPECT_EQ(processor.process(placed(from, input), std::array{placed(to, output)}), 3);
      wait_for_default_stream();
      EXPECT_TRUE(download(output.get(), expected.size()) == expected) << size << " " << channels;
    }
  }
}

TEST_P(Processing, CarriesStateThroughAClipAndNoFurther) {
  const std::string clip = noise(std::size_t{70} * grey.width * grey.height);
  Processor processor(config_of("[equalize: {smooth: 1}, select: {every: 1}]"), grey, 10);
  const std::string whole = process_in_parts(processor, clip, {70});
  EXPECT_EQ(whole.size(), clip.size() / 10);
  EXPECT_TRUE(process_in_parts(processor, clip, {1, 0, 12, 57}) == whole);
}

TEST_P(Processing, GivesASelectedFrameInTheCallThatEndsItsInterval) {
  Processor processor(config_of("[select: {every: 0.3}, select: {every: 0.01}]"), grey, 10);
  EXPECT_EQ(processor.most_frames_held(), 2);
  const std::size_t bytes = std::size_t{2} * grey.width * grey.height;
  const Buffer input = upload(noise(bytes));
  const Buffer output = upload(noise(bytes));
  std::vector<int> written(10);
  for (int& count : written)
    count = processor.process({input.get(), 1}, std::array{ArrayView{output.get(), 1}});
  EXPECT_THAT(written, testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 0, 0, 1));
  EXPECT_EQ(processor.finish(std::array{ArrayView{output.get(), 2}}), 2);
}

TEST_P(Processing, RefusesWhatItCannotTakeOrGive) {
  const auto making = [](const std::string& chain, const ArrayFormat& format) {
    return [=] { Processor(config_of(chain), format); };
  };
  const auto refusal = [](const char* text) { return ThrowsMessage<UsageError>(HasSubstr(text)); };
  EXPECT_THAT(making("[]", {.width = 0, .height = 4}), refusal("0x4"));
  EXPECT_THAT(making("[]", {4, 4, 2}), refusal("2 channels"));
  EXPECT_THAT(making("[]", {4, 4, 1, SampleType::kU8, 10}), refusal("depth"));
  EXPECT_THAT(making("[]", {4, 4, 1, SampleType::kF32}), refusal("uint8 or uint16"));
  EXPECT_THAT(making("[format: {pixel_format: yuv420p}]", grey), refusal("ends in yuv420p"));

  Processor processor(config_of("[]"), grey);
  const Buffer memory = upload(noise(std::size_t{2} * grey.width * grey.height));
  const auto processing = [&](ArrayView input, const std::vector<ArrayView>& outputs) {
    return [&processor, input, outputs] { processor.process(input, outputs); };
  };
  const ArrayView two{memory.get(), 2};
  EXPECT_THAT(processing(two, {}), refusal("needs 1 output"));
  EXPECT_THAT(processing(two, {{memory.get(), 1}}), refusal("room for 1 frame"));
  EXPECT_THAT(processing({nullptr, 2}, {two}), refusal("no memory"));
  EXPECT_THAT(processing({memory.get(), 2, 36}, {two}), refusal("overlap"));
}

FRAMEPIPE_ON_BOTH_BACKENDS(Processing);

}  // namespace
}  // namespace framepipe::test
