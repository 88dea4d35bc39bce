#include "decode/inventory/inventory.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/text.h"
#include "decode/inventory/movie_tags.h"
#include "decode/inventory/packet_survey.h"
#include "framepipe/error.h"
#include "media/output_tag.h"

namespace framepipe::decode {
namespace {

/// A picture that is a tag or an attached file, and not a track.
bool is_cover(const AVStream& stream) {
  return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 &&
         (stream.disposition & AV_DISPOSITION_TIMED_THUMBNAILS) == 0;
}

void note_unused_boxes(const MovieSurvey& movie, const AVFormatContext& context,
                       Findings& findings) {
  const auto& boxes = movie.sample_boxes;
  if (boxes.size() < 2) return;
  std::vector<bool> is_used(boxes.size());
  for (AVStream* stream : std::span(context.streams, context.nb_streams)) {
    for (int entry = 0; entry < avformat_index_get_entries_count(stream); ++entry) {
      const std::int64_t position = avformat_index_get_entry(stream, entry)->pos;
      const auto box = std::partition_point(
          boxes.begin(), boxes.end(), [&](const auto& place) { return place.second <= position; });
      if (box != boxes.end() && box->first <= position) is_used[box - boxes.begin()] = true;
    }
  }
  std::int64_t unused = 0;
  for (std::size_t box = 0; box < boxes.size(); ++box)
    if (!is_used[box]) unused += boxes[box].second - boxes[box].first;
  if (unused > 0) findings.add(fmt::format("{} bytes in a box mdat", unused), "no track uses them");
}

/// The video first.
std::vector<media::Track*> tracks_of(media::Recording& recording) {
  std::vector<media::Track*> tracks{&recording.video};
  for (media::Track& track : recording.other_tracks) tracks.push_back(&track);
  return tracks;
}

/// A transport stream's names are its program's, and not among the file's tags.
void add_service_tags(const AVFormatContext& context, media::Recording& recording) {
  for (const AVProgram* program : std::span(context.programs, context.nb_programs)) {
    if (!recording.program || program->id != recording.program->number) continue;
    for (const char* key : {"service_name", "service_provider"}) {
      const AVDictionaryEntry* tag = av_dict_get(program->metadata, key, nullptr, 0);
      const std::string_view value = tag != nullptr ? tag->value : "";
      const bool is_muxers_own =
          value == "Service01" || value == "FFmpeg" || value.starts_with(media::kOutputTag);
      if (!value.empty() && !is_muxers_own) recording.tags[key] = value;
    }
  }
}

}  // namespace

ByteWatcher Inventory::watcher_for(std::string_view format, bool can_seek) {
  family_ = format == "mov"        ? Family::kQuickTime
            : format == "matroska" ? Family::kMatroska
            : format == "mpegts"   ? Family::kTransportStream
                                   : Family::kOther;
  if (family_ == Family::kTransportStream)
    return [this](std::int64_t offset, auto bytes) { transport_.watch(offset, as_text(bytes)); };
  if (can_seek || family_ == Family::kOther) return nullptr;
  head_.emplace();
  return [this](std::int64_t offset, auto bytes) {
    constexpr std::size_t kLongestHead = std::size_t{128} << 20;
    if (head_ && offset == std::ssize(*head_) && head_->size() < kLongestHead)
      head_->append(as_text(bytes));
  };
}

void Inventory::take_stock(AVFormatContext& context, bool is_trimmed) {
  if (family_ != Family::kQuickTime && family_ != Family::kMatroska) return;
  const std::int64_t position = avio_tell(context.pb);
  const FileBytes file = head_ ? FileBytes::in_memory(*head_, false) : FileBytes::of(*context.pb);
  if (family_ == Family::kMatroska) {
    compare_counts(survey_matroska(file, *findings_), context);
  } else {
    movie_ = survey_movie(file, is_trimmed, *findings_);
    if (movie_ && !head_) {
      read_first_samples(context, file);
      note_unused_boxes(*movie_, context, *findings_);
    }
  }
  if (!head_ && avio_seek(context.pb, position, SEEK_SET) < 0)
    throw Error("could not go back to the end of its header");
  head_.reset();
}

/// A trim may seek past the one sample that has the clip's header.
void Inventory::read_first_samples(AVFormatContext& context, const FileBytes& file) {
  constexpr int kLargestSample = 1 << 20;
  for (AVStream* stream : std::span(context.streams, context.nb_streams)) {
    const AVIndexEntry* first = avformat_index_get_entry(stream, 0);
    if (stream->codecpar->codec_tag != MKTAG('d', 'j', 'm', 'd') || first == nullptr) continue;
    for (media::TrackBoxes& track : movie_->tracks) {
      if (std::cmp_equal(track.id, stream->id) && first->size <= kLargestSample)
        track.first_sample = file.read(first->pos, first->size);
    }
  }
}

void Inventory::compare_counts(const MatroskaCounts& listed, const AVFormatContext& context) {
  const std::span streams(context.streams, context.nb_streams);
  const auto files = std::count_if(streams.begin(), streams.end(), [](const AVStream* stream) {
    return is_cover(*stream) || stream->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
  });
  const auto compare = [&](std::int64_t count, std::int64_t read, std::string_view noun) {
    if (count > read)
      findings_->add(text::counted(count - read, noun), "FFmpeg cannot read that kind");
  };
  compare(listed.tracks, std::ssize(streams) - files, "track");
  compare(listed.attachments, files, "attachment");
  compare(listed.chapters, context.nb_chapters, "chapter");
}

void Inventory::inspect(AVPacket& packet, const AVFormatContext& context, const AVStream& video) {
  const AVStream& stream = *context.streams[packet.stream_index];
  if (&stream == &video) {
    survey_packet(packet, *video.codecpar, *findings_);
    for (const int pid : transport_.take_unlisted())
      findings_->add(fmt::format("the data on PID 0x{:X}", pid), "no program lists it");
  } else if (tracks_described_ && stream.index >= *tracks_described_) {
    findings_->add(fmt::format("stream {}", stream.index), "it starts in mid-file");
  } else if (family_ == Family::kTransportStream) {
    transport_.restore(packet, stream.id);
  }
}

void Inventory::describe(const AVFormatContext& context, media::Recording& recording) {
  tracks_described_ = context.nb_streams;
  recording.unread_so_far = [findings = findings_] { return findings->list(); };
  if (movie_) describe_movie(context, recording);
  if (family_ != Family::kTransportStream) return;
  for (media::Track* track : tracks_of(recording))
    transport_.describe(context.streams[track->index]->id, *track, recording);
  add_service_tags(context, recording);
  const std::span programs(context.programs, context.nb_programs);
  const auto has_streams = [](const AVProgram* program) { return program->nb_stream_indexes > 0; };
  if (std::count_if(programs.begin(), programs.end(), has_streams) > 1)
    findings_->add("the other programs' numbers and names", "an output has one program");
}

void Inventory::describe_movie(const AVFormatContext& context, media::Recording& recording) {
  // Some files give two tracks one id, and then their order tells them apart.
  std::vector<media::Track*> tracks = tracks_of(recording);
  std::sort(tracks.begin(), tracks.end(), [](auto* a, auto* b) { return a->index < b->index; });
  for (media::TrackBoxes& boxes : movie_->tracks) {
    const auto found = std::find_if(tracks.begin(), tracks.end(), [&](const media::Track* track) {
      const AVStream& stream = *context.streams[track->index];
      return !track->boxes && !is_cover(stream) &&
             static_cast<std::uint32_t>(stream.id) == boxes.id;
    });
    if (found != tracks.end())
      (*found)->boxes = std::make_shared<const media::TrackBoxes>(std::move(boxes));
  }
  movie_->movie.untagged = untagged_boxes(movie_->movie, recording);
  recording.boxes = std::make_shared<const media::MovieBoxes>(std::move(movie_->movie));
  movie_.reset();
}

}  // namespace framepipe::decode
