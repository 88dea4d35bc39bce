#include "decode/inventory/matroska_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "core/bytes.h"
#include "core/text.h"

namespace framepipe::decode {
namespace {

/// From RFC 9559.
enum ElementId : std::uint64_t {
  kSegmentId = 0x18538067,
  kSeekHeadId = 0x114D9B74,
  kSeekId = 0x4DBB,
  kSeekPositionId = 0x53AC,
  kInfoId = 0x1549A966,
  kTracksId = 0x1654AE6B,
  kTrackEntryId = 0xAE,
  kClusterId = 0x1F43B675,
  kCuesId = 0x1C53BB6B,
  kAttachmentsId = 0x1941A469,
  kAttachedFileId = 0x61A7,
  kChaptersId = 0x1043A770,
  kEditionEntryId = 0x45B9,
  kChapterAtomId = 0xB6,
  kTagsId = 0x1254C367,
  kTagId = 0x7373,
  kSimpleTagId = 0x67C8,
  kTagNameId = 0x45A3,
  kTagBinaryId = 0x4485,
  kVoidId = 0xEC,
  kChecksumId = 0xBF,
};

struct Element {
  std::uint64_t id = 0;
  std::int64_t body = 0;
  std::int64_t end = 0;
};

/// Takes a number whose first byte's leading zeros count its further bytes. Empty if it has none.
std::string_view take_variable_integer(std::string_view& bytes) {
  const std::size_t length = 1 + std::countl_zero(byte_at(bytes, 0));
  if (length > std::min<std::size_t>(bytes.size(), 8)) return {};
  const std::string_view number = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return number;
}

class MatroskaSurveyor {
 public:
  MatroskaSurveyor(const FileBytes& file, Findings& findings) : file_(file), findings_(findings) {}

  MatroskaCounts survey() && {
    std::optional<Element> segment = element_at(0, file_.size);
    while (segment && segment->id != kSegmentId) segment = element_at(segment->end, file_.size);
    if (!segment) return {};
    segment_ = *segment;

    std::optional<Element> element = element_at(segment_.body, segment_.end);
    for (; element && element->id != kClusterId; element = element_at(element->end, segment_.end)) {
      if (!is_known(element->id)) findings_.add(fmt::format("the element {:X}", element->id));
      visit_once(*element);
    }
    while (!listed_.empty()) {
      element = element_at(listed_.extract(listed_.begin()).value(), segment_.end);
      if (element) visit_once(*element);
    }
    return counts_;
  }

 private:
  static bool is_known(std::uint64_t id) {
    static const std::set<std::uint64_t> kKnown{kSeekHeadId, kInfoId,        kTracksId,
                                                kCuesId,     kAttachmentsId, kChaptersId,
                                                kTagsId,     kVoidId,        kChecksumId};
    return kKnown.contains(id);
  }

  /// An element of unknown size, or one that is cut short, ends at `end`.
  std::optional<Element> element_at(std::int64_t start, std::int64_t end) const {
    if (start >= end) return std::nullopt;
    const std::string header = file_.read(start, std::min<std::int64_t>(end - start, 16));
    std::string_view rest = header;
    const std::string_view id = take_variable_integer(rest);
    const std::string_view size = take_variable_integer(rest);
    if (id.empty() || size.empty()) return std::nullopt;
    const std::int64_t body = start + std::ssize(id) + std::ssize(size);
    const std::uint64_t unknown = (std::uint64_t{1} << 7 * size.size()) - 1;
    const std::uint64_t bytes = big_endian(size) & unknown;
    return Element{big_endian(id), body,
                   bytes == unknown ? end : std::min(body + static_cast<std::int64_t>(bytes), end)};
  }

  std::string start_of(const Element& element, std::int64_t count) const {
    return file_.read(element.body, std::min(count, element.end - element.body));
  }

  void visit_once(const Element& element) {
    if (element.id == kVoidId || element.id == kClusterId) return;
    // A file may repeat its tracks, attachments or chapters, in case of damage.
    const bool may_differ = element.id == kSeekHeadId || element.id == kTagsId;
    if (visited_.insert(may_differ ? -element.body : static_cast<std::int64_t>(element.id)).second)
      visit(element, 0);
  }

  void visit(const Element& element, int depth) {
    constexpr int kDeepest = 8;
    static const std::set<std::uint64_t> kParents{
        kSeekHeadId,     kSeekId,        kTracksId, kAttachmentsId, kChaptersId,
        kEditionEntryId, kChapterAtomId, kTagsId,   kTagId,         kSimpleTagId};
    counts_.tracks += element.id == kTrackEntryId ? 1 : 0;
    counts_.attachments += element.id == kAttachedFileId ? 1 : 0;
    counts_.chapters += element.id == kChapterAtomId ? 1 : 0;
    if (element.id == kSeekPositionId) list(big_endian(start_of(element, 8)));
    if (element.id == kTagNameId) tag_name_ = text::excerpt(start_of(element, 64));
    if (element.id == kTagBinaryId) findings_.add("the binary tag " + tag_name_);
    if (depth == kDeepest || !kParents.contains(element.id)) return;
    for (auto child = element_at(element.body, element.end); child && elements_left_-- > 0;
         child = element_at(child->end, element.end)) {
      visit(*child, depth + 1);
    }
  }

  /// Some files list every cluster too, after what matters here.
  void list(std::uint64_t position) {
    if (std::cmp_less(position, segment_.end - segment_.body) && places_left_-- > 0)
      listed_.insert(segment_.body + static_cast<std::int64_t>(position));
  }

  const FileBytes& file_;
  Findings& findings_;
  Element segment_;
  MatroskaCounts counts_;
  std::set<std::int64_t> listed_;
  std::set<std::int64_t> visited_;  ///< identifiers, or negated places
  std::string tag_name_;
  int places_left_ = 32;
  int elements_left_ = 1'000'000;
};

}  // namespace

MatroskaCounts survey_matroska(const FileBytes& file, Findings& findings) {
  return MatroskaSurveyor(file, findings).survey();
}

}  // namespace framepipe::decode
