#include "encode/sinks/image_set.h"

#include <fmt/core.h>

#include <string>
#include <system_error>
#include <utility>

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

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

ImageSet::ImageSet(OutputFile& table, Namer image_path)
    : table_(table),
      image_path_(std::move(image_path)),
      table_folder_(fs::absolute(table.path()).parent_path().lexically_normal()) {
  table_.write("file,frame,time_s,sharpness,latitude,longitude,altitude_m\n");
}

ImageSet::~ImageSet() {
  std::error_code ignored;
  for_each_image(is_named_, [&](const fs::path& image) { fs::remove(image, ignored); });
  for_each_image(is_waiting_,
                 [&](const fs::path& image) { fs::remove(partial_path(image), ignored); });
}

void ImageSet::add(const FrameInfo& frame, const std::optional<media::Position>& position,
                   const std::function<void(OutputFile&)>& write) {
  OutputFile file(image_path_(frame.index));
  write(file);
  file.drain();

  if (!first_frame_) first_frame_ = frame.index;
  std::error_code ignored;
  const bool must_wait = fs::exists(fs::symlink_status(file.path(), ignored));
  std::vector<bool>& marks = must_wait ? is_waiting_ : is_named_;
  marks.resize(frame.index - *first_frame_ + 1);
  marks.back() = must_wait ? file.keep_as_partial() : file.commit();
  add_row(file.path(), frame, position);
}

void ImageSet::commit_images() {
  if (!first_frame_) return;
  is_named_.clear();
  const std::vector<bool> waiting = std::exchange(is_waiting_, {});
  // Or an earlier set would still pass for complete, with some of its images replaced.
  std::error_code ignored;
  if (!fs::is_directory(table_.path(), ignored) && !is_stream(table_.path())) {
    fs::remove(table_.path(), ignored);
  }
  for_each_image(waiting, [](const fs::path& image) { rename_output(partial_path(image), image); });
}

void ImageSet::for_each_image(const std::vector<bool>& marks,
                              const std::function<void(const fs::path&)>& visit) const {
  for (std::int64_t offset = 0; offset < std::ssize(marks); ++offset) {
    if (marks[offset]) visit(image_path_(*first_frame_ + offset));
  }
}

void ImageSet::add_row(const fs::path& image, const FrameInfo& frame,
                       const std::optional<media::Position>& position) {
  const auto name = fs::absolute(image).lexically_normal().lexically_relative(table_folder_);
  const std::string place =
      position ? fmt::format("{:.7f},{:.7f},{}", position->latitude, position->longitude,
                             number_field(position->altitude_m, 3))
               : ",,";
  table_.write(fmt::format("{},{},{:.6f},{},{}\n", name_field(name.string()), frame.index,
                           frame.seconds, number_field(frame.sharpness, 3), place));
}

}  // namespace framepipe::encode
