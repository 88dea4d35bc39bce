#include "media/tiff.h"

#include <algorithm>
#include <map>
#include <string>

#include "core/bytes.h"

namespace framepipe::media {
namespace {

constexpr std::size_t kTiffEntryBytes = 12;
constexpr std::size_t kTiffValueOffset = 8;  // past an entry's tag, type and count

}  // namespace

std::optional<TiffView> TiffView::of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (!bytes.starts_with("II*\0"sv) && !bytes.starts_with("MM\0*"sv)) return std::nullopt;
  return TiffView(bytes);
}

std::size_t TiffView::number(Field field) const {
  if (!holds(field)) return 0;
  std::string digits(bytes_.substr(field.at, field.size));
  if (is_little_endian()) std::reverse(digits.begin(), digits.end());
  return big_endian(digits);
}

void TiffView::store(Field field, std::size_t value, std::span<std::byte> copy) const {
  for (std::size_t byte = 0; byte < field.size; ++byte, value >>= 8U)
    copy[field.at + (is_little_endian() ? byte : field.size - 1 - byte)] = std::byte(value);
}

TiffView::Field TiffView::link(std::size_t directory) const {
  return {directory + 2 + entry_count(directory) * kTiffEntryBytes, 4};
}

std::optional<TiffView::Field> TiffView::find(std::size_t directory, TiffTag tag) const {
  constexpr std::size_t kShortType = 3;
  const std::size_t end = link(directory).at;
  for (std::size_t at = directory + 2; at < end && holds({at, kTiffEntryBytes});
       at += kTiffEntryBytes) {
    if (number({at, 2}) == static_cast<std::size_t>(tag))
      return Field{at + kTiffValueOffset, number({at + 2, 2}) == kShortType ? 2U : 4U};
  }
  return std::nullopt;
}

std::size_t TiffView::value(std::size_t directory, TiffTag tag) const {
  const std::optional<Field> field = find(directory, tag);
  return field ? number(*field) : 0;
}

std::optional<std::array<TiffView::Field, 2>> TiffView::find_fraction(std::size_t directory,
                                                                      TiffTag tag) const {
  constexpr std::size_t kRationalType = 5;
  const std::optional<Field> field = find(directory, tag);
  if (!field || number({field->at - kTiffValueOffset + 2, 2}) != kRationalType) return std::nullopt;
  const std::size_t at = number(*field);
  if (!holds({at, 8})) return std::nullopt;
  return std::array{Field{at, 4}, Field{at + 4, 4}};
}

bool TiffView::remove(std::size_t directory, TiffTag tag, std::span<std::byte> bytes) const {
  const std::optional<Field> field = find(directory, tag);
  if (!field) return false;
  const std::size_t start = field->at - kTiffValueOffset;
  const std::size_t end = std::min(link(directory).at + 4, bytes.size());
  const std::span rest = bytes.subspan(start, end - start);
  std::fill(std::copy(rest.begin() + kTiffEntryBytes, rest.end(), rest.begin()), rest.end(),
            std::byte{});
  store({directory, 2}, entry_count(directory) - 1, bytes);
  return true;
}

std::size_t TiffView::append_directory(std::size_t directory, std::span<const TiffEntry> entries,
                                       std::vector<std::uint8_t>& copy) const {
  using Row = std::array<std::uint8_t, kTiffEntryBytes>;
  const auto append_number = [&](std::size_t size, std::size_t value) {
    copy.resize(copy.size() + size);
    store({copy.size() - size, size}, value, std::as_writable_bytes(std::span(copy)));
  };
  const auto aligned_end = [&] {
    copy.resize(copy.size() + copy.size() % 2);
    return copy.size();
  };

  std::map<std::size_t, Row> rows;  // a directory is sorted by tag
  for (std::size_t at = directory + 2; directory != 0 && at < link(directory).at;
       at += kTiffEntryBytes)
    std::copy_n(bytes_.begin() + at, kTiffEntryBytes, rows[number({at, 2})].begin());
  for (const TiffEntry& entry : entries) {
    const auto tag = static_cast<std::size_t>(entry.tag);
    Row& row = rows[tag] = {};
    const std::span<std::byte> fields = std::as_writable_bytes(std::span(row));
    store({0, 2}, tag, fields);
    store({2, 2}, entry.type, fields);
    store({4, 4}, entry.count, fields);
    if (entry.value.size() <= kTiffEntryBytes - kTiffValueOffset) {
      std::copy(entry.value.begin(), entry.value.end(), row.begin() + kTiffValueOffset);
    } else {
      store({kTiffValueOffset, 4}, aligned_end(), fields);
      copy.insert(copy.end(), entry.value.begin(), entry.value.end());
    }
  }

  const std::size_t start = aligned_end();
  append_number(2, rows.size());
  for (const auto& [tag, row] : rows) copy.insert(copy.end(), row.begin(), row.end());
  append_number(4, directory != 0 ? number(link(directory)) : 0);
  return start;
}

std::vector<IndexedPicture> list_pictures(const TiffView& index) {
  constexpr std::size_t kEntryBytes = 16;
  constexpr std::size_t kPreviewClass = 1;  // CIPA DC-007's "large thumbnail"
  const std::size_t count = index.value(index.first_directory(), TiffTag::kPictureCount);
  std::vector<IndexedPicture> pictures;
  for (std::size_t at = index.value(index.first_directory(), TiffTag::kPictureList);
       at != 0 && pictures.size() < count && index.holds({at, kEntryBytes}); at += kEntryBytes) {
    const bool is_preview = (index.number({at, 4}) >> 16U & 0xFFU) == kPreviewClass;
    pictures.push_back({is_preview, {at + 4, 4}, {at + 8, 4}});
  }
  return pictures;
}

}  // namespace framepipe::media
