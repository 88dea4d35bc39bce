#include "encode/image/frame_table.h"

#include <fmt/core.h>

#include <string>

namespace framepipe {
namespace {

std::string name_field(std::string name) {
  // A spreadsheet runs a cell that starts with one of these. With `./` it is text, and still a
  // path.
  if (name.find_first_of("=+-@\t\r\n ") == 0) name.insert(0, "./");
  if (name.find_first_of("\",;\t\r\n") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string number_field(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

}  // namespace

FrameTable::FrameTable(const std::filesystem::path& path)
    : folder_(std::filesystem::absolute(path).parent_path().lexically_normal()), file_(path) {
  file_.write("file,frame,time_s,sharpness,latitude,longitude,altitude_m\n");
}

void FrameTable::add(const std::filesystem::path& image, const FrameInfo& frame,
                     const std::optional<Position>& position) {
  const auto name = std::filesystem::absolute(image).lexically_normal().lexically_relative(folder_);
  const std::string place =
      position ? fmt::format("{:.7f},{:.7f},{}", position->latitude, position->longitude,
                             number_field(position->altitude_m, 3))
               : ",,";
  file_.write(fmt::format("{},{},{:.6f},{},{}\n", name_field(name.string()), frame.index,
                          frame.seconds, number_field(frame.sharpness, 3), place));
}

}  // namespace framepipe
