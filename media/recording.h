#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/format.h"
#include "core/geo_position.h"
#include "framepipe/options.h"
#include "media/camera.h"
#include "media/native_parts.h"
#include "media/photo_metadata.h"

struct AVCodecParameters;
struct AVPacket;

namespace framepipe::media {

using Tags = std::map<std::string, std::string>;

enum class TrackKind { kVideo, kPicture, kAudio, kSubtitle, kData, kAttachment };

/// One of the input's streams, with all that a muxer needs to copy it.
struct Track {
  int index = 0;
  TrackKind kind = TrackKind::kData;
  std::shared_ptr<const AVCodecParameters> codec;
  Rational time_base;
  int disposition = 0;
  Tags tags;
  std::map<int, std::vector<std::uint8_t>> side_data;  ///< by AVPacketSideDataType
  std::shared_ptr<const TrackBoxes> boxes;             ///< from an MP4 or MOV file
  /// From a transport stream. For any but data, it lacks the descriptors of the codec.
  std::optional<ProgramEntry> program_entry;
};

struct Chapter {
  double start_seconds = 0;  ///< on the outputs' timeline, cut to the part that is read
  double end_seconds = 0;
  Tags tags;
};

using Position = GeoPosition;

/// What telemetry knows about one moment.
struct Fix {
  std::optional<Position> position;
  std::optional<double> unix_seconds;  ///< the clock's reading
  bool clock_is_utc = false;           ///< else the camera's local time
  CameraState camera;
};

/// Something in the input that is not read, and that no output can therefore have.
struct UnreadPart {
  std::string what;
  std::string reason;
};

/// UnreadPart::what for the video's side data, by FFmpeg's name for it, which may be null.
inline std::string side_data_name(const char* name) {
  return "the video's side data \"" + std::string(name != nullptr ? name : "unknown") + '"';
}

// Two reasons that decode and encode both give, so that a part that both meet is named once.
inline constexpr const char* kCannotCarry = "framepipe cannot carry it over";
inline constexpr const char* kDescribesOldFrames =
    "it describes the frames before they were processed";

/// What decode knows about an input and encode needs: the one thing that they share.
struct Recording {
  std::string path;    ///< as the user gave it, less any secrets; `-` is standard input
  FrameFormat format;  ///< of the frames as the chain gets them: planar
  Rational time_base;  ///< of FrameInfo's pts and duration
  Rational frame_rate;
  std::optional<std::int64_t> expected_frames;  ///< in the part that is read; a hint
  Trim trim;
  /// True for any feed, whose frames come at the sender's pace and cannot be read again, even if
  /// `latency: normal` has it read as a file is.
  bool is_live = false;
  bool is_photo = false;  ///< a single image file
  /// True if each frame comes from an image file, and carries a FramePhoto.
  bool holds_photos = false;
  PhotoMetadata photo;  ///< of a single photo, for what can be told before its frame comes
  std::vector<UnreadPart> unread;
  /// More of them, which grow in number as the packets are read. May be null. Thread-safe.
  std::function<std::vector<UnreadPart>()> unread_so_far;

  CameraName camera;  ///< of a video
  Tags tags;
  Track video;
  std::vector<Track> other_tracks;
  std::vector<Chapter> chapters;
  std::shared_ptr<const MovieBoxes> boxes;      ///< of an MP4 or MOV file
  std::optional<Program> program;               ///< of a transport stream
  std::vector<std::filesystem::path> sidecars;  ///< the `.SRT` and `.ASS` beside the input

  /// The fix at a FrameInfo's `seconds`; null if there is no telemetry. Thread-safe. The first call
  /// reads the telemetry, so a run that never asks pays nothing.
  std::function<Fix(double seconds)> locate;
};

/// Among a packet's flags: it had no time, and was given one by its place in the file.
inline constexpr int kUntimedFlag = 1 << 16;

/// Takes a packet of one of `other_tracks`, in that track's time base, already cut to the part that
/// is read and moved to the outputs' timeline. It has both its timestamps. Called from a decode
/// thread; must not wait for video.
using PacketHandler = std::function<void(const AVPacket&)>;

}  // namespace framepipe::media
