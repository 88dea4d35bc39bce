#include "encode/sinks/earlier_images.h"

#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "core/line_reader.h"
#include "core/log.h"
#include "encode/files/numbered_names.h"
#include "encode/files/provenance.h"
#include "encode/output_file.h"
#include "encode/sinks/image_table.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

std::optional<InputFile> open_table(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return InputFile(path);
  } catch (const Error& error) {
    log::warn("{}", error.what());
    return std::nullopt;
  }
}

}  // namespace

EarlierImages::EarlierImages(fs::path table, ImageNamer image_path, FileRules rules)
    : table_(std::move(table)), image_path_(std::move(image_path)), rules_(std::move(rules)) {}

void EarlierImages::remove_unfinished(const fs::path& partial_table) const {
  // A run that was to replace a finished set gave none of its images their names.
  std::error_code ignored;
  const bool has_finished_set = is_taken(table_) && fs::file_size(table_, ignored) != 0;
  const InputFile table(partial_table);
  const Proof proof = proof_for(table);
  for_each_listed(table, [&](const fs::path& image) {
    const bool was_waiting = remove_image(partial_path(image), image, proof);
    if (!was_waiting && !has_finished_set) remove_image(image, image, proof);
  });
}

void EarlierImages::remove_finished() {
  const std::optional<InputFile> table = open_table(table_);
  const Proof proof = table ? proof_for(*table) : Proof::kStamp;
  if (!is_stream(table_)) rules_.remove(table_);
  if (!table) return;
  const fs::path own_type = image_path_(0).extension();
  for_each_listed(*table, [&](const fs::path& image) {
    if (!remove_image(image, image, proof) && image.extension() != own_type && is_taken(image))
      other_types_.insert(image);
  });
}

void EarlierImages::sweep(const FrameTest& is_new) {
  std::set<fs::path> strays = std::exchange(other_types_, {});
  for_each_on_disk([&](std::int64_t frame) {
    if (is_new(frame)) return;
    const fs::path image = image_path_(frame);
    remove_image(partial_path(image), image, Proof::kStamp);
    if (rules_.overwrite && is_stamped_in(image, table_)) rules_.remove(image);
    if (is_taken(image)) strays.insert(image);
  });
  if (strays.empty()) return;
  const std::string others =
      strays.size() > 1 ? fmt::format(" and {} more", strays.size() - 1) : std::string();
  log::warn("{}{}: named as the images of {} are, but not among them; left in place",
            strays.begin()->string(), others, table_.string());
}

void EarlierImages::for_each_listed(const InputFile& table,
                                    const std::function<void(const fs::path&)>& visit) const {
  const fs::path folder = fs::absolute(table_).parent_path();
  LineReader lines(table);
  while (const std::optional<ImageRow> row = read_image_row(lines)) {
    const fs::path listed = (folder / row->file).lexically_normal();
    const fs::path image = image_path_(row->frame).replace_extension(listed.extension());
    const fs::path whole = fs::absolute(image).lexically_normal();
    if (listed == whole || listed == partial_path(whole)) visit(image);
  }
}

void EarlierImages::for_each_on_disk(const std::function<void(std::int64_t)>& visit) const {
  const NumberedNames names(image_path_(NumberedNames::kOne).native(),
                            image_path_(NumberedNames::kTwo).native());
  names.for_each_on_disk([&](std::string_view rest) {
    if (const std::optional<std::int64_t> frame = names.integer_in(rest)) visit(*frame);
  });
}

/// In a set that has stamps, an image with none is one that an editor has saved anew.
EarlierImages::Proof EarlierImages::proof_for(const InputFile& table) const {
  if (Stamp::was_begun(table.path())) return Proof::kStamp;
  bool has_stamps = false;
  for_each_listed(
      table, [&](const fs::path& image) { has_stamps = has_stamps || Stamp::was_begun(image); });
  return has_stamps ? Proof::kStamp : Proof::kBytes;
}

bool EarlierImages::remove_image(const fs::path& file, const fs::path& image, Proof proof) const {
  const std::optional<Stamp> stamp = Stamp::of(file);
  if (stamp && !stamp->is_in(table_)) return false;
  const bool is_ours =
      proof == Proof::kBytes && !stamp ? has_own_bytes(file) : is_own_work(file, image);
  return is_ours && rules_.remove(file);
}

}  // namespace framepipe::encode
