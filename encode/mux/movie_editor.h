#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "encode/output_file.h"
#include "media/recording.h"

namespace framepipe::encode {

/// Puts into an MP4 or MOV file, as FFmpeg has written it, the input's boxes that FFmpeg cannot
/// write: user data, extensions, and the descriptions of data tracks. Each takes the place of any
/// box of its type that FFmpeg wrote there.
class MovieEditor {
 public:
  /// `boxes` may be null, and like each track must outlive the editor.
  explicit MovieEditor(const media::MovieBoxes* boxes) : boxes_(boxes) {}

  /// The output's track `id` holds `track`. If `is_opaque`, FFmpeg took it for GoPro's telemetry,
  /// the only data that it can write.
  void add_track(std::uint32_t id, const media::Track& track, bool is_opaque);

  bool has_work() const;

  /// Edits a finished file, whose last box is its `moov`.
  void edit_file(OutputFile& file) const;

  /// Takes the bytes of a fragmented file in order, and returns those to write.
  std::string edit_stream(std::string_view bytes);

 private:
  struct OutputTrack {
    std::uint32_t id = 0;
    const media::Track* source = nullptr;
    bool is_opaque = false;
  };

  /// The new `moov`, and the boxes that follow it.
  std::string edited(media::Box movie) const;
  void edit_track(media::Boxes& parts, const std::vector<std::uint32_t>& written) const;
  media::Boxes references(const media::TrackBoxes& source,
                          const std::vector<std::uint32_t>& written) const;

  const media::MovieBoxes* boxes_;
  std::vector<OutputTrack> tracks_;
  std::string held_;  ///< the start of a stream, until its `moov` is whole
  bool is_past_movie_ = false;
};

/// Moves the `moov` of a finished MP4 or MOV file before its frames, so that it plays while it
/// loads. FFmpeg's own `faststart` would come before the editor, which changes that box's size.
void move_index_to_front(OutputFile& file);

/// `movie` is a `moov`, whose frames will lie later in the file by the size of the result.
std::string index_for_front(const media::Box& movie);

}  // namespace framepipe::encode
