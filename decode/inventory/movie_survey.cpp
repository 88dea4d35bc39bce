#include "decode/inventory/movie_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "core/bytes.h"
#include "core/memory.h"
#include "decode/inventory/movie_tags.h"

namespace framepipe::decode {
namespace {

using media::Box;
using media::Boxes;
using media::BoxHeader;

/// Of boxes kept in memory. Cameras write under a megabyte, and an attached picture takes a few.
constexpr std::int64_t kMostKeptBytes = std::int64_t{64} << 20;

/// Of padding and trailers. A camera may set gigabytes aside, and leave them empty.
constexpr std::int64_t kMostScannedBytes = std::int64_t{64} << 20;

constexpr std::size_t kMostSampleBoxes = 4096;

constexpr std::string_view kC2paUuid =
    "\xD8\xFE\xC3\xD6\x1B\x0E\x48\x3C\x92\x97\x58\x28\x87\x7E\xC4\x81";

/// A box where it lies in the file.
struct BoxPlace {
  std::string type;
  std::int64_t body = 0;
  std::int64_t end = 0;

  bool is(std::initializer_list<std::string_view> types) const {
    return std::find(types.begin(), types.end(), type) != types.end();
  }
  bool is_padding() const { return is({"free", "skip", "wide"}); }
};

bool is_box_type(std::string_view type) {
  const auto is_letter = [](char c) { return (c >= ' ' && c <= '~') || c == '\251'; };
  return type.size() == 4 && std::all_of(type.begin(), type.end(), is_letter);
}

/// Whether a `uuid` box gives the profile of the old coding, for Sony's players or the iPod.
bool is_old_profile(std::string_view body) {
  return body.starts_with("PROF") || body.starts_with("\x6B\x68\x40\xF2\x5F\x24\x4F\xC5");
}

/// Whether a box of padding holds the signature of GPAC or L-SMASH.
bool is_muxers_note(std::string_view body) {
  return body.starts_with("IsoMedia File") || body.starts_with("Multiplexed by");
}

class MovieSurveyor {
 public:
  MovieSurveyor(const FileBytes& file, bool is_trimmed, Findings& findings)
      : file_(file), is_trimmed_(is_trimmed), findings_(findings) {}

  std::optional<MovieSurvey> survey() && {
    bool has_segment_index = false;
    std::int64_t start = 0;
    while (const std::optional<BoxPlace> box = box_at(start, file_.size)) {
      if (!is_box_type(box->type)) break;
      has_segment_index |= box->type == "sidx";
      has_fragments_ |= box->type == "moof";
      // Such a file is made to be read in parts, and each fragment visited could be a request.
      if (has_segment_index && box->type == "moof") return result();
      sort_top_level(*box);
      start = box->end;
    }
    const BoxPlace cut{file_.read(start + 4, 4)};
    if (file_.is_whole && !cut.is({"mdat", "moof", "moov", "mfra"}))
      note_leftover(start, file_.size, "after the last box");
    return result();
  }

 private:
  std::optional<MovieSurvey> result() {
    if (has_fragments_) survey_.sample_boxes.clear();
    return survey_.tracks.empty() ? std::nullopt : std::optional(std::move(survey_));
  }

  std::optional<BoxPlace> box_at(std::int64_t start, std::int64_t end) const {
    if (end - start < BoxHeader::kShortBytes) return std::nullopt;
    const std::string bytes = file_.read(start, BoxHeader::kLongBytes);
    if (big_endian(part_of(bytes, 0, 4)) == 0 && is_box_type(part_of(bytes, 4, 4)))
      return BoxPlace{bytes.substr(4, 4), start + BoxHeader::kShortBytes, end};  // "to the end"
    const std::optional<BoxHeader> box = media::parse_box_header(bytes);
    if (!box || std::cmp_greater(box->box_bytes, end - start)) return std::nullopt;
    return BoxPlace{box->type, start + box->header_bytes,
                    start + static_cast<std::int64_t>(box->box_bytes)};
  }

  /// Visits each box in `parent` but its padding, and returns where the boxes end.
  template <typename Visit>
  std::int64_t for_each_in(const BoxPlace& parent, Visit visit) const {
    std::int64_t start = parent.body;
    while (const std::optional<BoxPlace> box = box_at(start, parent.end)) {
      if (!box->is_padding()) visit(*box);
      start = box->end;
    }
    return start;
  }

  std::string start_of(const BoxPlace& box, std::int64_t count) const {
    return file_.read(box.body, std::min(count, box.end - box.body));
  }

  std::string name_of(const BoxPlace& box) const {
    return "the box " + box_name(box.type, start_of(box, 16));
  }

  void note_unknown(const BoxPlace& box) { findings_.add(name_of(box)); }

  /// Whether there is more than filling. Of a very long stretch, it reads the start and the end.
  bool has_content(std::int64_t start, std::int64_t end, std::string_view filling) {
    constexpr std::int64_t kStep = 1 << 16;
    const auto has_any = [&](std::int64_t from) {
      const std::string bytes = file_.read(from, std::min(kStep, end - from));
      scan_left_ -= std::ssize(bytes);
      return bytes.find_first_not_of(filling) != std::string::npos;
    };
    for (std::int64_t from = start; from < end; from += kStep) {
      if (has_any(from)) return true;
      if (scan_left_ <= 0) return has_any(std::max(start, end - kStep));
    }
    return false;
  }

  void note_leftover(std::int64_t start, std::int64_t end, std::string_view where,
                     std::string_view filling = {"\0", 1}) {
    if (end - start >= BoxHeader::kShortBytes && has_content(start, end, filling))
      findings_.add(fmt::format("{} bytes {}", end - start, where));
  }

  /// Some dashboard cameras hide their logs in padding. So does an editor its old index.
  void sort_padding(const BoxPlace& box) {
    const std::optional<BoxPlace> first = box_at(box.body, box.end);
    if (first && is_box_type(first->type)) {
      if (!first->is_padding() && !first->is({"mvhd", "moov", "mdat"})) note_unknown(*first);
    } else if (!is_muxers_note(start_of(box, 32))) {
      // Muxers fill with any one byte: Android with the digit 0.
      note_leftover(box.body, box.end, "in the box " + box.type, start_of(box, 1) + '\0');
    }
  }

  void keep(const BoxPlace& place, Boxes& boxes) {
    const std::int64_t cost = place.end - place.body + static_cast<std::int64_t>(sizeof(Box));
    if (cost > bytes_left_) {
      findings_.add(name_of(place),
                    "framepipe keeps at most " + describe_bytes(kMostKeptBytes) + " of boxes");
      return;
    }
    bytes_left_ -= cost;
    Box box{place.type, start_of(place, cost)};
    if (box.type == "meta") prune_meta(box, findings_);
    if (box.type == "uuid" && box.body.starts_with(kC2paUuid)) {
      findings_.add("the C2PA manifest", "it signs the original's bytes");
    } else if (is_trimmed_ && counts_from_start(box)) {
      findings_.add(name_of(place), "its times count from the original's start");
    } else if (box.type != "uuid" || !is_old_profile(box.body)) {
      boxes.push_back(std::move(box));
    }
  }

  /// GoPro's highlights, which also travel as chapters, and Premiere's first timecode.
  static bool counts_from_start(const Box& box) {
    return (box.type == "HMMT" && big_endian(part_of(box.body, 0, 4)) > 0) || box.type == "\251TIM";
  }

  void sort_top_level(const BoxPlace& box) {
    if (box.type == "moov") {
      if (!std::exchange(has_movie_, true))
        for_each_in(box, [&](auto& part) { sort_in_movie(part); });
    } else if (box.is({"meta", "udta", "uuid"})) {
      keep(box, survey_.movie.top_level);
    } else if (box.is_padding()) {
      sort_padding(box);
    } else if (box.type == "mdat") {
      if (survey_.sample_boxes.size() < kMostSampleBoxes)
        survey_.sample_boxes.emplace_back(box.body, box.end);
    } else if (!box.is({"ftyp", "mfra", "moof", "pdin", "sidx", "ssix", "styp"})) {
      note_unknown(box);
    }
  }

  void sort_in_movie(const BoxPlace& box) {
    if (box.type == "trak") {
      constexpr std::size_t kMostTracks = 1000;  // as in FFmpeg
      if (survey_.tracks.size() == kMostTracks) return;
      survey_.tracks.emplace_back();
      for_each_in(box, [&](auto& part) { sort_in_track(part); });
    } else if (box.type == "udta") {
      keep_user_data(box, survey_.movie.user_data);
    } else if (box.is({"meta", "uuid"})) {
      keep(box, survey_.movie.extensions);
    } else if (!box.is({"iods", "mvex", "mvhd"})) {
      note_unknown(box);
    }
  }

  /// Chapters are written afresh, and streaming hints are for the old packets.
  void keep_user_data(const BoxPlace& parent, Boxes& boxes) {
    const std::int64_t end = for_each_in(parent, [&](const BoxPlace& box) {
      if (!box.is({"chpl", "hinf", "hnti"})) keep(box, boxes);
    });
    note_leftover(end, parent.end, "in the box udta");
  }

  media::TrackBoxes& track() { return survey_.tracks.back(); }

  void sort_in_track(const BoxPlace& box) {
    if (box.type == "tkhd") {
      track().id = media::track_id(start_of(box, 24));
    } else if (box.type == "mdia") {
      for_each_in(box, [&](auto& part) { sort_in_media(part); });
    } else if (box.type == "tref") {  // the muxer links its own chapters and timecode
      for_each_in(box, [&](const BoxPlace& reference) {
        if (!reference.is({"chap", "tmcd"})) keep(reference, track().references);
      });
    } else if (box.type == "udta") {
      keep_user_data(box, track().user_data);
    } else if (box.is({"meta", "uuid"})) {
      keep(box, track().extensions);
    } else if (!box.is({"edts", "load", "tapt"})) {
      note_unknown(box);
    }
  }

  void sort_in_media(const BoxPlace& box) {
    if (box.type == "hdlr") {
      track().handler = media::handler_type(start_of(box, 12));
    } else if (box.type == "minf") {
      for_each_in(box, [&](auto& part) { sort_in_media_information(part); });
    } else if (box.type != "mdhd") {
      note_unknown(box);
    }
  }

  void sort_in_media_information(const BoxPlace& box) {
    if (box.is({"gmhd", "hmhd", "nmhd", "smhd", "sthd", "vmhd"})) {
      keep(box, track().media_header);
    } else if (box.type == "stbl") {
      for_each_in(box, [&](auto& part) { sort_in_sample_table(part); });
    } else if (!box.is({"code", "dinf", "hdlr"})) {
      note_unknown(box);
    }
  }

  void sort_in_sample_table(BoxPlace box) {
    if (box.type == "stsd") {
      box.body += media::kSampleEntriesOffset;
      bool is_first = true;
      for_each_in(box, [&](auto& entry) { sort_entry(entry, std::exchange(is_first, false)); });
    } else if (!box.is({"co64", "csgp", "cslg", "ctts", "padb", "sbgp", "sdtp", "sgpd", "stco",
                        "stdp", "stps", "stsc", "stsh", "stss", "stsz", "stts", "stz2", "subs"})) {
      note_unknown(box);
    }
  }

  void sort_entry(BoxPlace entry, bool is_first) {
    const auto fields = media::sample_entry_fields(track().handler, start_of(entry, 128));
    if (!fields) return keep(entry, track().sample_entries);
    if (!is_first) return;
    entry.body += static_cast<std::int64_t>(*fields);
    const std::string size = file_.read(entry.body - 54, 4);  // of a video's frames
    for_each_in(entry, [&](const BoxPlace& box) {
      if (!is_box_type(box.type) || describes_coding(box)) return;
      // The sound is the same sound, so whatever is said of it still holds.
      if (track().handler == "soun" || box.is({"amve", "st3d", "sv3d"})) {
        keep(box, track().entry_extensions);
      } else if (box.type != "clap" || !is_whole_frame(start_of(box, 16), size)) {
        note_unknown(box);
      }
    });
  }

  /// FFmpeg reads these into the codec's parameters or the side data.
  bool describes_coding(const BoxPlace& box) const {
    return box.is({"ACLR", "APRG", "ARES", "CoLL", "SmDm", "alac", "apvC", "av1C", "avcC",
                   "btrt", "ccst", "chan", "chnl", "chrm", "clli", "colr", "d263", "dOps",
                   "dac3", "damr", "ddts", "dec3", "dfLa", "dmlp", "dvc1", "dvcC", "dvvC",
                   "dvwC", "enda", "esds", "fiel", "glbl", "hvcC", "jp2h", "m4ds", "mdcv",
                   "pasp", "pcmC", "srat", "vpcC", "vvcC", "wave", "wfex"}) ||
           (box.type == "uuid" && is_old_profile(start_of(box, 16)));
  }

  /// A clean aperture gives its width and height as fractions.
  static bool is_whole_frame(std::string_view aperture, std::string_view size) {
    const auto is_whole = [&](std::size_t axis) {
      return big_endian(part_of(aperture, 8 * axis, 4)) ==
             big_endian(part_of(aperture, 8 * axis + 4, 4)) *
                 big_endian(part_of(size, 2 * axis, 2));
    };
    return is_whole(0) && is_whole(1);
  }

  const FileBytes& file_;
  bool is_trimmed_;
  Findings& findings_;
  MovieSurvey survey_;
  std::int64_t bytes_left_ = kMostKeptBytes;
  std::int64_t scan_left_ = kMostScannedBytes;
  bool has_movie_ = false;
  bool has_fragments_ = false;
};

}  // namespace

std::optional<MovieSurvey> survey_movie(const FileBytes& file, bool is_trimmed,
                                        Findings& findings) {
  return MovieSurveyor(file, is_trimmed, findings).survey();
}

}  // namespace framepipe::decode
