// example INPUT OUTPUT.mp4: the library's three ways to run a chain.

#include <framepipe/framepipe.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

namespace {

/// From a file to a file, as `framepipe run` does.
void enhance_file(const std::string& input, const std::string& output) {
  const framepipe::RunResult result =
      framepipe::run({.config = {.name = "enhance", .set = {"clahe.clip=3"}},
                      .inputs = {input},
                      .output = output})
          .front();
  if (result.failure) std::rethrow_exception(result.failure);
  std::cout << "wrote " << result.frames << " frames to " << output << '\n';
}

/// From a file to memory, which is the GPU's if the chain ran there.
void read_thumbnails(const std::string& input) {
  framepipe::Reader reader(
      {.config = {.text = "chain: [gray, resize: {width: 64}]"}, .input = input, .batch = 16});
  while (const auto batch = reader.next()) {
    const framepipe::FramePlane& luma = batch->planes.front();
    std::cout << luma.view.frames << " frames of width " << luma.format.width << " from "
              << batch->times.front().seconds << " s, on the " << (luma.format.gpu ? "GPU" : "CPU")
              << '\n';
  }
}

/// From memory to memory.
void equalize_own_frames() {
  constexpr int kFrames = 2;
  const framepipe::ArrayFormat format{.width = 320, .height = 240};
  std::vector<std::uint8_t> hazy(kFrames * format.width * format.height);
  for (std::size_t i = 0; i < hazy.size(); ++i) hazy[i] = 100 + i % 32;
  std::vector<std::uint8_t> clear(hazy.size());

  framepipe::Processor processor({.text = "chain: [equalize]"}, format);
  processor.process({hazy.data(), kFrames},
                    std::array{framepipe::ArrayView{clear.data(), kFrames}});

  const auto [darkest, brightest] = std::minmax_element(clear.begin(), clear.end());
  std::cout << "100 to 131 became " << int{*darkest} << " to " << int{*brightest} << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: example INPUT OUTPUT.mp4\n";
    return 2;
  }
  try {
    enhance_file(argv[1], argv[2]);
    read_thumbnails(argv[1]);
    equalize_own_frames();
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
