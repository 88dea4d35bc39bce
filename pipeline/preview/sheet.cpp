#include "pipeline/preview/sheet.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include "pipeline/preview/picture.h"

namespace framepipe::pipeline {
namespace {

// These two count dots.
constexpr int kLetterHeight = 7;
constexpr int kLetterAdvance = 6;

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

/// Writes in white capitals, made of square dots of `dot` pixels, so that no font need be
/// installed. It has a-z, digits and `,:_`. The text must fit.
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

}  // namespace

int sheet_columns(int pictures) { return static_cast<int>(std::ceil(std::sqrt(pictures))); }

Batch compose_sheet(std::span<const Snapshot> snapshots) {
  constexpr std::uint8_t kBackground = 24;
  constexpr int kPixelsForEachDot = 360;
  int width = 0;
  int height = 0;
  int letters = 0;
  for (const Snapshot& snapshot : snapshots) {
    width = std::max(width, snapshot.picture.format.width);
    height = std::max(height, snapshot.picture.format.height);
    letters = std::max(letters, static_cast<int>(snapshot.label.size()));
  }
  const int dot = std::max(1, (width + kPixelsForEachDot / 2) / kPixelsForEachDot);
  const int margin = 4 * dot;
  const int label_height = kLetterHeight * dot + margin;
  const int cell_width = std::max(width, letters * kLetterAdvance * dot) + margin;
  const int cell_height = label_height + height + margin;

  const auto count = static_cast<int>(snapshots.size());
  const int columns = sheet_columns(count);
  Batch sheet = make_picture(margin + columns * cell_width,
                             margin + ceil_div(count, columns) * cell_height, kBackground);
  for (int i = 0; i < count; ++i) {
    const int x = margin + i % columns * cell_width;
    const int y = margin + i / columns * cell_height;
    draw_text(sheet, snapshots[i].label, x, y, dot);
    paste_picture(snapshots[i].picture, sheet, x, y + label_height);
  }
  return sheet;
}

}  // namespace framepipe::pipeline
