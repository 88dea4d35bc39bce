#include "decode/inventory/movie_tags.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/bytes.h"
#include "core/text.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {
namespace {

using media::Box;
using media::Boxes;

constexpr std::string_view kXmpUuid =
    "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC";

Boxes boxes_in(std::string_view bytes) { return media::take_boxes(bytes); }

/// In MP4 a `meta` box starts with a version, and in QuickTime with its first box.
std::size_t meta_fields(std::string_view body) {
  return big_endian(part_of(body, 0, 4)) == 0 ? 4 : 0;
}

/// The name of each item of an `ilst`, which is its type, a number in `keys`, or a box inside it.
class ItemNames {
 public:
  explicit ItemNames(const Boxes& meta) {
    if (const Box* keys = media::find_box(meta, "keys")) keys_ = boxes_in(part_of(keys->body, 8));
  }

  std::string of(const Box& item) const {
    const std::uint64_t number = big_endian(item.type);
    if (number >= 1 && number <= keys_.size()) return keys_[number - 1].body;
    const Boxes parts = boxes_in(item.body);
    const Box* name = media::find_box(parts, "name");
    return name != nullptr ? std::string(part_of(name->body, 4)) : box_name(item.type);
  }

 private:
  Boxes keys_;
};

/// Which boxes FFmpeg reads depends on its version, so this looks for their text among the tags.
class UntaggedBoxes {
 public:
  explicit UntaggedBoxes(const media::Recording& recording) {
    add_tags(recording.tags);
    add_tags(recording.video.tags);
    for (const media::Track& track : recording.other_tracks) add_tags(track.tags);
  }

  void check(const Boxes& boxes) {
    for (const Box& box : boxes) {
      if (box.type == "meta") {
        check_meta(box.body);
      } else if (!is_tag(box.type, box.body) && !is_tag_with_language(box)) {
        add(box_name(box.type, box.body));
      }
    }
  }

  void check(const media::Track& track) {
    if (!track.boxes) return;
    check(track.boxes->user_data);
    const bool has_projection = track.side_data.contains(AV_PKT_DATA_SPHERICAL);
    for (Boxes boxes : {track.boxes->extensions, track.boxes->entry_extensions}) {
      std::erase_if(boxes, [&](const Box& box) {
        const bool is_projection =
            box.type == "sv3d" || box.body.starts_with(media::kSphericalUuid);
        return box.type == "st3d" || (is_projection && has_projection);
      });
      check(boxes);
    }
  }

  std::vector<std::string> take() { return std::move(names_); }

 private:
  void add_tags(const media::Tags& tags) {
    for (const auto& [key, value] : tags) {
      keys_.insert(key);
      values_.insert(value);
      // Newer releases join the values of boxes that have one key.
      for (const std::string_view part : text::split(value, ';')) values_.insert(part);
    }
  }

  bool is_tag(std::string_view type, std::string_view text) const {
    // FFmpeg reads these as numbers, pictures, chapters or flags, or they name the old muxer.
    static const std::set<std::string_view> kRead{
        "covr", "cpil", "disk", "gnre", "hdvd", "HMMT", "kind",    "loci",    "pcst",
        "pgap", "rtng", "stik", "trkn", "tves", "tvsn", "\251enc", "\251swr", "\251too"};
    const std::string_view value = text.substr(0, text.find_last_not_of('\0') + 1);
    return kRead.contains(type) || value.empty() || values_.contains(value);
  }

  /// In this form, a length and a language come before the text.
  bool is_tag_with_language(const Box& box) const {
    const std::string_view text = part_of(box.body, 4);
    return (box.type.starts_with('\251') || !text.empty()) && is_tag(box.type, text);
  }

  void check_meta(std::string_view body) {
    const Boxes meta = boxes_in(part_of(body, meta_fields(body)));
    const ItemNames names(meta);
    for (const Box& box : meta) {
      if (box.type == "ilst") {
        for (const Box& item : boxes_in(box.body)) check_item(item, names.of(item));
      } else if (box.type != "hdlr" && box.type != "keys" && box.type != "free") {
        add("meta/" + box_name(box.type, box.body));
      }
    }
  }

  void check_item(const Box& item, const std::string& name) {
    const Boxes parts = boxes_in(item.body);
    const Box* data = media::find_box(parts, "data");
    if (data == nullptr || is_tag(item.type, part_of(data->body, 8))) return;
    const bool is_binary = big_endian(part_of(data->body, 0, 4)) == 0;
    if (is_binary || !keys_.contains(name))
      add(name == box_name(item.type) ? name : text::excerpt(name));
  }

  void add(std::string name) {
    constexpr std::size_t kMost = 32;
    if (names_.size() > kMost || std::find(names_.begin(), names_.end(), name) != names_.end())
      return;
    names_.push_back(names_.size() == kMost ? "..." : std::move(name));
  }

  std::set<std::string_view> keys_;
  std::set<std::string_view> values_;
  std::vector<std::string> names_;
};

}  // namespace

std::string box_name(std::string_view type, std::string_view body) {
  if (type.starts_with('\251')) return "©" + text::excerpt(type.substr(1));
  if (type != "uuid") return text::excerpt(type);
  if (body.starts_with(kXmpUuid)) return "uuid (XMP)";
  return fmt::format("uuid ({:08x})", big_endian(part_of(body, 0, 4)));
}

void prune_meta(Box& meta, Findings& findings) {
  static const std::set<std::string_view> kItemBoxes{"grpl", "idat", "iinf", "iloc",
                                                     "ipro", "iprp", "iref", "pitm"};
  const std::size_t fields = meta_fields(meta.body);
  Boxes boxes = boxes_in(part_of(meta.body, fields));
  bool is_changed = media::find_box(boxes, "iloc") != nullptr;
  if (is_changed) {
    findings.add("the items in the box meta", "they are found by offsets into the original");
    std::erase_if(boxes, [](const Box& box) { return kItemBoxes.contains(box.type); });
  }
  // The output has its own start, and its own sound's lead-in and length.
  const ItemNames names(boxes);
  const auto is_stale = [&](const Box& item) {
    const std::string name = names.of(item);
    return name == "timecode" || name == "iTunSMPB";
  };
  for (Box& box : boxes) {
    Boxes items = box.type == "ilst" ? boxes_in(box.body) : Boxes();
    if (std::erase_if(items, is_stale) == 0) continue;
    box.body = media::serialize(items);
    is_changed = true;
  }
  if (is_changed) meta.body = meta.body.substr(0, fields) + media::serialize(boxes);
}

std::vector<std::string> untagged_boxes(const media::MovieBoxes& movie,
                                        const media::Recording& recording) {
  UntaggedBoxes untagged(recording);
  for (const Boxes* boxes : {&movie.user_data, &movie.extensions, &movie.top_level})
    untagged.check(*boxes);
  untagged.check(recording.video);
  for (const media::Track& track : recording.other_tracks) untagged.check(track);
  return untagged.take();
}

}  // namespace framepipe::decode
