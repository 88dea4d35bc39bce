#include "pipeline/preview/lettering.h"

#include <array>

#include "pipeline/preview/picture.h"

namespace framepipe {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789,:_";
constexpr int kLettersInABlock = 13;
constexpr auto kLetterRows = std::to_array<std::string_view>({
    " ###  ####   ###  ####  ##### #####  ###  #   #  ###      # #   # #     #   # ",
    "#   # #   # #   # #   # #     #     #   # #   #   #       # #  #  #     ## ## ",
    "#   # #   # #     #   # #     #     #     #   #   #       # # #   #     # # # ",
    "##### ####  #     #   # ####  ####  # ### #####   #       # ##    #     # # # ",
    "#   # #   # #     #   # #     #     #   # #   #   #       # # #   #     #   # ",
    "#   # #   # #   # #   # #     #     #   # #   #   #   #   # #  #  #     #   # ",
    "#   # ####   ###  ####  ##### #      ###  #   #  ###   ###  #   # ##### #   # ",

    "#   #  ###  ####   ###  ####   #### ##### #   # #   # #   # #   # #   # ##### ",
    "##  # #   # #   # #   # #   # #       #   #   # #   # #   # #   # #   #     # ",
    "##  # #   # #   # #   # #   # #       #   #   # #   # #   #  # #   # #     #  ",
    "# # # #   # ####  #   # ####   ###    #   #   # #   # # # #   #     #     #   ",
    "#  ## #   # #     # # # # #       #   #   #   #  # #  # # #  # #    #    #    ",
    "#  ## #   # #     #  #  #  #      #   #   #   #  # #  ## ## #   #   #   #     ",
    "#   #  ###  #      ## # #   # ####    #    ###    #   #   # #   #   #   ##### ",

    " ###    #    ###  ####     #  #####  ###  #####  ###   ###                    ",
    "#   #  ##   #   #     #   ##  #     #         # #   # #   #                   ",
    "#  ##   #       #     #  # #  ####  #        #  #   # #   #         #         ",
    "# # #   #      #   ###  #  #      # ####    #    ###   ####                   ",
    "##  #   #     #       # #####     # #   #   #   #   #     #                   ",
    "#   #   #    #        #    #  #   # #   #   #   #   #     #   #     #         ",
    " ###   ###  ##### ####     #   ###   ###    #    ###   ###   #          ##### ",
});

}  // namespace

void draw_text(const Batch& picture, std::string_view text, int x, int y, int dot) {
  constexpr std::uint8_t kWhite = 255;
  for (const char letter : text) {
    const std::size_t index = kLetters.find(letter);
    for (int row = 0; index != std::string_view::npos && row < kLetterHeight; ++row) {
      const std::string_view dots =
          kLetterRows[index / kLettersInABlock * kLetterHeight + row].substr(
              index % kLettersInABlock * kLetterAdvance);
      for (int column = 0; column < kLetterAdvance; ++column) {
        if (dots[column] != '#') continue;
        fill_picture(picture_area(picture, x + column * dot, y + row * dot, dot, dot), kWhite);
      }
    }
    x += kLetterAdvance * dot;
  }
}

}  // namespace framepipe
