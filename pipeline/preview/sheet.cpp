#include "pipeline/preview/sheet.h"

#include <algorithm>
#include <cmath>

#include "pipeline/preview/lettering.h"
#include "pipeline/preview/picture.h"

namespace framepipe {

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

}  // namespace framepipe
