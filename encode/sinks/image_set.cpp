#include "encode/sinks/image_set.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/line_reader.h"
#include "encode/files/provenance.h"
#include "encode/sinks/image_table.h"

namespace framepipe::encode {

namespace fs = std::filesystem;

ImageSet::ImageSet(OutputFile& table, ImageNamer image_path, FileRules rules)
    : table_(table),
      image_path_(std::move(image_path)),
      rules_(std::move(rules)),
      table_folder_(fs::absolute(table.path()).parent_path().lexically_normal()),
      has_earlier_set_(!table.is_stream() && is_taken(table.path())) {
  rules_.group = table.path();
  table_.write(kImageTableHeader);
}

ImageSet::~ImageSet() {
  if (is_kept_) return;
  for (std::int64_t frame = first_frame_; frame < first_frame_ + std::ssize(states_); ++frame) {
    if (state_of(frame) != State::kNamed && state_of(frame) != State::kWaiting) continue;
    // The user may have put another file there since.
    const fs::path file = location_of(frame);
    if (is_own_work(file, image_path_(frame))) rules_.remove(file);
  }
}

void ImageSet::add(const FrameInfo& frame, const std::optional<media::Position>& position,
                   const std::function<void(OutputFile&)>& write) {
  OutputFile image(image_path_(frame.index), rules_);
  write(image);
  image.drain();
  image_bytes_ += image.size();
  is_cut_short_ |= image.is_cut_short();
  const bool needs_name = image.check_name();

  // The row comes first, so that a killed run leaves no image that its table does not list.
  const ImageRow row{name_in_table(image.path()), frame.index, image_measures(frame, position)};
  table_.write(row.line());
  if (states_.empty()) first_frame_ = frame.index;
  states_.resize(frame.index - first_frame_ + 1);
  states_.back() = place(image, needs_name, frame.index);
}

ImageSet::State ImageSet::place(OutputFile& image, bool needs_name, std::int64_t frame) {
  if (!needs_name) return State::kFound;
  if (!has_earlier_set_ && !is_taken(image.path())) {
    image.commit();
    return State::kNamed;
  }
  image.keep_as_partial();
  if (image.location() != partial_path(image.path())) unusual_partials_[frame] = image.location();
  return State::kWaiting;
}

void ImageSet::drain(Ending ending) {
  if (is_cut_short_) ending = Ending::kInterrupted;
  if (ending == Ending::kInterrupted && !table_.is_stream() &&
      std::find(states_.begin(), states_.end(), State::kWaiting) != states_.end()) {
    list_waiting_images();
  }
  table_.drain(ending);
}

void ImageSet::list_waiting_images() {
  std::string rows;
  const InputFile written(table_.location());
  LineReader lines(written);
  while (std::optional<ImageRow> row = read_image_row(lines)) {
    row->file = name_in_table(location_of(row->frame));
    rows += row->line();
  }
  table_.seek(std::ssize(kImageTableHeader));
  table_.write(rows);  // no name has become shorter
}

void ImageSet::commit_images() {
  is_kept_ = true;
  EarlierImages earlier(table_.path(), image_path_, rules_);
  if (rules_.overwrite) earlier.remove_finished();
  for (std::int64_t frame = first_frame_; frame < first_frame_ + std::ssize(states_); ++frame) {
    if (state_of(frame) == State::kWaiting) rules_.rename(location_of(frame), image_path_(frame));
  }
  earlier.sweep([this](std::int64_t frame) { return state_of(frame) != State::kNone; });
}

ImageSet::State ImageSet::state_of(std::int64_t frame) const {
  const bool is_known = frame >= first_frame_ && frame - first_frame_ < std::ssize(states_);
  return is_known ? states_[frame - first_frame_] : State::kNone;
}

fs::path ImageSet::location_of(std::int64_t frame) const {
  if (state_of(frame) != State::kWaiting) return image_path_(frame);
  const auto unusual = unusual_partials_.find(frame);
  return unusual != unusual_partials_.end() ? unusual->second : partial_path(image_path_(frame));
}

std::string ImageSet::name_in_table(const fs::path& image) const {
  return fs::absolute(image).lexically_normal().lexically_relative(table_folder_);
}

}  // namespace framepipe::encode
