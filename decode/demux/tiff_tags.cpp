#include "decode/demux/tiff_tags.h"

#include <array>
#include <cstddef>

namespace framepipe::decode {
namespace {

enum TiffTag : std::size_t {
  kSubfileTypeTag = 254,
  kOrientationTag = 274,
  kXmpTag = 700,
  kExifTag = 34665,
  kGeoKeysTag = 34735,
  kGpsTag = 34853,
};

class TiffReader {
 public:
  explicit TiffReader(std::string_view bytes) : bytes_(bytes) {}

  /// 0 past the end.
  std::size_t number(std::size_t at, std::size_t size) const {
    if (at + size > bytes_.size()) return 0;
    std::size_t value = 0;
    for (std::size_t i = 0; i < size; ++i)
      value = value << 8 | static_cast<unsigned char>(bytes_[at + (is_intel() ? size - 1 - i : i)]);
    return value;
  }

  /// The value of an entry that holds one number; 0 if there is none.
  std::size_t value(std::size_t directory, TiffTag tag) const {
    constexpr std::size_t kShortType = 3;
    for (std::size_t at = directory + 2; at < link_of(directory); at += kEntryBytes)
      if (number(at, 2) == tag) return number(at + 8, number(at + 2, 2) == kShortType ? 2 : 4);
    return 0;
  }

  /// Where the offset of the next directory lies.
  std::size_t link_of(std::size_t directory) const {
    return directory + 2 + number(directory, 2) * kEntryBytes;
  }

 private:
  static constexpr std::size_t kEntryBytes = 12;

  bool is_intel() const { return bytes_.front() == 'I'; }

  std::string_view bytes_;
};

Orientation orientation_of_code(std::size_t code) {
  constexpr std::array<Orientation, 9> kOrientations{
      {{}, {}, {0, true}, {2, false}, {2, true}, {3, true}, {1, false}, {1, true}, {3, false}}};
  return code < kOrientations.size() ? kOrientations[code] : Orientation{};
}

int count_pictures(const TiffReader& tiff, std::size_t directory, std::size_t file_size) {
  constexpr std::size_t kReducedOrMask = 0b101;
  int pictures = 0;
  // Links may form a loop, but directories that are apart cannot take more room than the file has.
  for (std::size_t walked = 0; directory != 0 && tiff.number(directory, 2) > 0;) {
    walked += tiff.link_of(directory) - directory;
    if (walked > file_size) break;
    pictures += (tiff.value(directory, kSubfileTypeTag) & kReducedOrMask) == 0 ? 1 : 0;
    directory = tiff.number(tiff.link_of(directory), 4);
  }
  return pictures;
}

}  // namespace

TiffTags read_tiff_tags(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (!bytes.starts_with("II*\0"sv) && !bytes.starts_with("MM\0*"sv)) return {};
  const TiffReader tiff(bytes);
  const std::size_t first = tiff.number(4, 4);
  const auto has = [&](TiffTag tag) { return tiff.value(first, tag) != 0; };
  return {.pictures = count_pictures(tiff, first, bytes.size()),
          .orientation = orientation_of_code(tiff.value(first, kOrientationTag)),
          .has_camera_data = has(kExifTag) || has(kGpsTag) || has(kXmpTag),
          .is_georeferenced = has(kGeoKeysTag)};
}

}  // namespace framepipe::decode
