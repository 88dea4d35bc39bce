#include "decode/telemetry/camera_name.h"

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "core/text.h"
#include "decode/telemetry/djmd.h"
#include "decode/telemetry/gpmd.h"

namespace framepipe::decode::telemetry {
namespace {

/// Empty unless `written` is fit for EXIF.
std::string plain_name(std::string_view written) {
  const std::string_view name = text::trimmed(written);
  return std::string(media::is_camera_name(name) ? name : "");
}

/// Matroska gives its keys in capitals.
std::string name_in_tag(const media::Tags& tags, std::string_view key) {
  for (const auto& [name, value] : tags)
    if (text::lower_case(name) == key) return plain_name(value);
  return {};
}

}  // namespace

media::CameraName find_camera_name(const media::Recording& recording) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kKeys{
      {{"com.apple.quicktime.make", "com.apple.quicktime.model"},
       {"com.android.manufacturer", "com.android.model"},
       {"make", "model"}}};
  for (const auto& [make, model] : kKeys) {
    media::CameraName name{name_in_tag(recording.tags, make), name_in_tag(recording.tags, model)};
    if (name != media::CameraName{}) return name;
  }
  if (const media::Box* header =
          recording.boxes ? media::find_box(recording.boxes->user_data, "GPMF") : nullptr) {
    if (std::string model = plain_name(model_in_gpmf(header->body)); !model.empty())
      return {"GoPro", std::move(model)};
  }
  for (const media::Track& track : recording.other_tracks) {
    if (!track.boxes) continue;
    if (std::string model = plain_name(model_in_djmd(track.boxes->first_sample)); !model.empty())
      return {"DJI", std::move(model)};
  }
  const std::string encoder = name_in_tag(recording.tags, "encoder");
  if (encoder.starts_with("DJI")) return {"DJI", plain_name(encoder.substr(3))};
  return {};
}

}  // namespace framepipe::decode::telemetry
