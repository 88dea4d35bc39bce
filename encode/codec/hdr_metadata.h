#pragma once

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <cstring>
#include <optional>

#include "media/ffmpeg.h"
#include "media/recording.h"

namespace framepipe {

/// A stream's static HDR metadata.
struct HdrMetadata {
  std::optional<AVMasteringDisplayMetadata> display;
  std::optional<AVContentLightMetadata> light;

  bool empty() const { return !display && !light; }

  /// What `video` has, if it still describes frames of `format`.
  static HdrMetadata of(const Track& video, const FrameFormat& format) {
    if (!format.color.is_hdr()) return {};
    return {read<AVMasteringDisplayMetadata>(video, AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
            read<AVContentLightMetadata>(video, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)};
  }

 private:
  template <typename T>
  static std::optional<T> read(const Track& video, AVPacketSideDataType type) {
    const auto entry = video.side_data.find(type);
    if (entry == video.side_data.end() || entry->second.size() < sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, entry->second.data(), sizeof(T));
    return value;
  }
};

}  // namespace framepipe
