#include "encode/mux/movie_editor.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "core/bytes.h"
#include "encode/losses.h"
#include "framepipe/error.h"
#include "media/ffmpeg.h"

namespace framepipe::encode {
namespace {

using media::Box;
using media::Boxes;
using media::BoxHeader;

[[noreturn]] void fail_to_find(std::string_view type) {
  throw Error("could not find the box " + std::string(type) + " in the file just written");
}

Box& box_in(Boxes& boxes, std::string_view type) {
  const Box* found = media::find_box(boxes, type);
  if (found == nullptr) fail_to_find(type);
  return boxes[found - boxes.data()];
}

/// Changes the boxes that `parent` has after its own `fields` bytes.
void edit_boxes(Box& parent, const std::function<void(Boxes&)>& change, std::size_t fields = 0) {
  std::string_view rest = part_of(parent.body, fields);
  Boxes boxes = media::take_boxes(rest);
  change(boxes);
  parent.body = parent.body.substr(0, fields).append(media::serialize(boxes)).append(rest);
}

void replace_by_type(Boxes& boxes, const Boxes& others) {
  std::erase_if(boxes,
                [&](const Box& box) { return media::find_box(others, box.type) != nullptr; });
  boxes.insert(boxes.end(), others.begin(), others.end());
}

/// Puts `children` in the box of that type, which is made if need be.
void merge_into(Boxes& boxes, const std::string& type, const Boxes& children) {
  if (children.empty()) return;
  if (media::find_box(boxes, type) == nullptr) boxes.push_back({type, ""});
  edit_boxes(box_in(boxes, type), [&](Boxes& present) { replace_by_type(present, children); });
}

/// The input's boxes hold every tag. Beside them, the muxer's would repeat each in another form,
/// and some readers join the two values. Only its chapters are new.
void drop_muxers_tags(Boxes& movie) {
  if (media::find_box(movie, "udta") == nullptr) return;
  edit_boxes(box_in(movie, "udta"), [](Boxes& boxes) {
    std::erase_if(boxes, [](const Box& box) { return box.type != "chpl"; });
  });
}

std::uint32_t id_of(Boxes& track) { return media::track_id(box_in(track, "tkhd").body); }

void edit_first_entry(Boxes& information, const std::function<void(Box&)>& change) {
  const auto edit_entries = [&](Boxes& entries) {
    if (entries.empty()) fail_to_find("stsd");
    change(entries.front());
  };
  edit_boxes(box_in(information, "stbl"), [&](Boxes& table) {
    edit_boxes(box_in(table, "stsd"), edit_entries, media::kSampleEntriesOffset);
  });
}

/// Gives an opaque track its own handler, media header and sample entry.
void restore_description(Boxes& media_parts, const media::Track& track) {
  const media::TrackBoxes* source = track.boxes.get();
  if (source != nullptr && source->handler.size() == 4) {
    std::string& handler = box_in(media_parts, "hdlr").body;
    if (media::handler_type(handler).size() < 4) fail_to_find("hdlr");
    handler.replace(media::kHandlerTypeOffset, 4, source->handler);
  }
  edit_boxes(box_in(media_parts, "minf"), [&](Boxes& information) {
    if (source != nullptr && !source->media_header.empty())
      box_in(information, "gmhd") = source->media_header.front();
    edit_first_entry(information, [&](Box& entry) {
      if (source != nullptr) {
        entry = source->sample_entries.at(0);
      } else {
        entry.type = sample_entry_type(track);
      }
    });
  });
}

void extend_entry(Boxes& media_parts, const Boxes& extensions) {
  const std::string handler(media::handler_type(box_in(media_parts, "hdlr").body));
  edit_boxes(box_in(media_parts, "minf"), [&](Boxes& information) {
    edit_first_entry(information, [&](Box& entry) {
      const std::optional<std::size_t> fields = media::sample_entry_fields(handler, entry.body);
      if (!fields) fail_to_find(entry.type);
      edit_boxes(
          entry,
          [&](Boxes& boxes) {
            // Newer FFmpegs repeat `st3d` and `sv3d` in this box, and then misread or refuse the
            // pair.
            std::erase_if(boxes, [](const Box& box) { return box.type == "vexu"; });
            replace_by_type(boxes, extensions);
          },
          *fields);
    });
  });
}

bool has_geometry(const media::Track& track) {
  return track.side_data.contains(AV_PKT_DATA_SPHERICAL) ||
         track.side_data.contains(AV_PKT_DATA_STEREO3D);
}

std::string read_back(OutputFile& file, std::int64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  file.seek(offset);
  std::span<std::byte> rest = std::as_writable_bytes(std::span(bytes));
  while (const std::size_t count = rest.empty() ? 0 : file.read(rest).size())
    rest = rest.subspan(count);
  bytes.resize(size - rest.size());
  return bytes;
}

/// A box at the top level of a file.
struct PlacedBox {
  std::int64_t start = 0;
  BoxHeader header;

  std::int64_t end() const { return start + static_cast<std::int64_t>(header.box_bytes); }
};

PlacedBox find_in_file(OutputFile& file, std::string_view type) {
  const std::int64_t end = file.seek(0, SEEK_END);
  for (PlacedBox box;; box.start = box.end()) {
    const auto header = media::parse_box_header(read_back(file, box.start, BoxHeader::kLongBytes));
    if (!header || std::cmp_greater(header->box_bytes, end - box.start)) fail_to_find(type);
    box.header = *header;
    if (header->type == type) return box;
  }
}

Box read_box(OutputFile& file, const PlacedBox& box) {
  const BoxHeader& header = box.header;
  return {header.type,
          read_back(file, box.start + header.header_bytes, header.box_bytes - header.header_bytes)};
}

/// A table of 32-bit offsets, `stco`, becomes a `co64` if one of them outgrows it.
void shift_offsets(Box& table, std::uint64_t distance) {
  constexpr std::size_t kFieldBytes = 8;  // the version, the flags and the count
  const std::size_t width = table.type == "co64" ? 8 : 4;
  std::vector<std::uint64_t> offsets;
  for (std::size_t at = kFieldBytes; at + width <= table.body.size(); at += width) {
    offsets.push_back(big_endian(part_of(table.body, at, width)) + distance);
    if (offsets.back() > UINT32_MAX) table.type = "co64";
  }
  table.body.resize(kFieldBytes);
  for (const std::uint64_t offset : offsets)
    table.body += to_big_endian(offset, table.type == "co64" ? 8 : 4);
}

void shift_chunks(Box& box, std::uint64_t distance) {
  constexpr std::array kParents{"moov", "trak", "mdia", "minf", "stbl"};
  if (box.type == "stco" || box.type == "co64") shift_offsets(box, distance);
  if (std::count(kParents.begin(), kParents.end(), box.type) == 0) return;
  edit_boxes(box, [&](Boxes& parts) {
    for (Box& part : parts) shift_chunks(part, distance);
  });
}

}  // namespace

void MovieEditor::add_track(std::uint32_t id, const media::Track& track, bool is_opaque) {
  tracks_.push_back({id, &track, is_opaque});
}

bool MovieEditor::has_work() const {
  return boxes_ != nullptr ||
         std::any_of(tracks_.begin(), tracks_.end(), [](const OutputTrack& track) {
           return track.is_opaque || has_geometry(*track.source);
         });
}

void MovieEditor::edit_file(OutputFile& file) const {
  const PlacedBox movie = find_in_file(file, "moov");
  const std::uint64_t old_bytes = movie.header.box_bytes;
  std::string bytes = edited(read_box(file, movie));
  if (bytes.size() < old_bytes)
    bytes += media::serialize({{"free", std::string(old_bytes - bytes.size(), '\0')}});
  file.seek(movie.start);
  file.write(bytes);
}

/// Fragments count their offsets from their own starts, so the `moov` before them may grow.
std::string MovieEditor::edit_stream(std::string_view bytes) {
  if (is_past_movie_) return std::string(bytes);
  held_ += bytes;
  std::string_view rest = held_;
  std::string ready;
  for (const Box& box : media::take_boxes(rest)) {
    const bool is_movie = box.type == "moov";
    is_past_movie_ |= is_movie;
    ready += is_movie ? edited(box) : media::serialize({box});
  }
  held_.erase(0, held_.size() - rest.size());
  return is_past_movie_ ? ready + std::exchange(held_, {}) : ready;
}

std::string MovieEditor::edited(Box movie) const {
  edit_boxes(movie, [&](Boxes& parts) {
    // The muxer leaves out a track that got no packets.
    std::vector<std::uint32_t> written;
    for (Box& part : parts) {
      if (part.type == "trak")
        edit_boxes(part, [&](Boxes& track) { written.push_back(id_of(track)); });
    }
    for (Box& part : parts) {
      if (part.type == "trak") edit_boxes(part, [&](Boxes& track) { edit_track(track, written); });
    }
    if (boxes_ == nullptr) return;
    drop_muxers_tags(parts);
    merge_into(parts, "udta", boxes_->user_data);
    replace_by_type(parts, boxes_->extensions);
  });
  return media::serialize({std::move(movie)}) +
         (boxes_ != nullptr ? media::serialize(boxes_->top_level) : "");
}

void MovieEditor::edit_track(Boxes& parts, const std::vector<std::uint32_t>& written) const {
  const auto track =
      std::find_if(tracks_.begin(), tracks_.end(),
                   [id = id_of(parts)](const auto& other) { return other.id == id; });
  if (track == tracks_.end()) return;  // the muxer's own, for chapters or a timecode
  const media::TrackBoxes* source = track->source->boxes.get();
  edit_boxes(box_in(parts, "mdia"), [&](Boxes& media_parts) {
    if (track->is_opaque) {
      restore_description(media_parts, *track->source);
    } else if (source != nullptr && !source->entry_extensions.empty()) {
      extend_entry(media_parts, source->entry_extensions);
    } else if (has_geometry(*track->source)) {
      extend_entry(media_parts, {});
    }
  });
  if (source == nullptr) return;
  merge_into(parts, "tref", references(*source, written));
  merge_into(parts, "udta", source->user_data);
  replace_by_type(parts, source->extensions);
}

/// With the output's ids, less those of tracks that it does not have.
Boxes MovieEditor::references(const media::TrackBoxes& source,
                              const std::vector<std::uint32_t>& written) const {
  Boxes kept;
  for (const Box& reference : source.references) {
    std::string ids;
    for (std::size_t offset = 0; offset + 4 <= reference.body.size(); offset += 4) {
      const std::uint64_t old_id = big_endian(part_of(reference.body, offset, 4));
      for (const OutputTrack& track : tracks_) {
        const bool is_written =
            std::find(written.begin(), written.end(), track.id) != written.end();
        if (is_written && track.source->boxes && track.source->boxes->id == old_id)
          ids += to_big_endian(track.id, 4);
      }
    }
    if (!ids.empty()) kept.push_back({reference.type, ids});
  }
  return kept;
}

std::string index_for_front(const Box& movie) {
  std::string bytes = media::serialize({movie});
  for (std::size_t distance = 0; distance != bytes.size();) {
    distance = bytes.size();
    Box shifted = movie;
    shift_chunks(shifted, distance);
    bytes = media::serialize({std::move(shifted)});
  }
  return bytes;
}

void move_index_to_front(OutputFile& file) {
  constexpr std::int64_t kBlockBytes = 1 << 20;
  const std::int64_t front = find_in_file(file, "ftyp").end();
  const PlacedBox movie = find_in_file(file, "moov");
  const std::string index = index_for_front(read_box(file, movie));
  const auto write_at = [&](std::int64_t offset, const std::string& bytes) {
    file.seek(offset);
    file.write(bytes);
  };
  const std::int64_t tail_bytes = file.seek(0, SEEK_END) - movie.end();
  write_at(movie.start + std::ssize(index), read_back(file, movie.end(), tail_bytes));
  // From the end, so that no block lands on one that has yet to move.
  for (std::int64_t end = movie.start; end > front; end -= kBlockBytes) {
    const std::int64_t start = std::max(front, end - kBlockBytes);
    write_at(start + std::ssize(index), read_back(file, start, end - start));
  }
  write_at(front, index);
}

}  // namespace framepipe::encode
