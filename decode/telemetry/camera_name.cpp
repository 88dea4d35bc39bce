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

media::CameraName name_in_tags(const media::Tags& tags) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kKeys{
      {{"com.apple.quicktime.make", "com.apple.quicktime.model"},
       {"com.android.manufacturer", "com.android.model"},
       {"make", "model"}}};
  for (const auto& [make, model] : kKeys) {
    media::CameraName name{name_in_tag(tags, make), name_in_tag(tags, model)};
    if (name != media::CameraName{}) return name;
  }
  return {};
}

/// Empty if the movie has no such box.
std::string_view user_data(const media::Recording& recording, std::string_view type) {
  const media::Box* box =
      recording.boxes ? media::find_box(recording.boxes->user_data, type) : nullptr;
  return box != nullptr ? box->body : std::string_view();
}

media::CameraName name_in_makers_form(const media::Recording& recording) {
  if (std::string model = plain_name(model_in_gpmf(user_data(recording, "GPMF"))); !model.empty())
    return {"GoPro", std::move(model)};
  for (const media::Track& track : recording.other_tracks) {
    if (!track.boxes) continue;
    if (std::string model = plain_name(model_in_djmd(track.boxes->first_sample)); !model.empty())
      return {"DJI", std::move(model)};
  }
  // DJI pads the bare text with zeros, where QuickTime would put a length and a language first.
  const std::string_view padded = user_data(recording, "\251mdl");
  if (std::string model = plain_name(padded.substr(0, padded.find('\0'))); !model.empty())
    return {"DJI", std::move(model)};
  const std::string encoder = name_in_tag(recording.tags, "encoder");
  if (encoder.starts_with("DJI")) return {"DJI", plain_name(encoder.substr(3))};
  return {};
}

}  // namespace

media::CameraName find_camera_name(const media::Recording& recording) {
  media::CameraName tagged = name_in_tags(recording.tags);
  if (!tagged.model.empty()) return tagged;
  media::CameraName own = name_in_makers_form(recording);
  const bool is_same_make = text::lower_case(tagged.make) == text::lower_case(own.make);
  return tagged.make.empty() || is_same_make ? own : tagged;
}

}  // namespace framepipe::decode::telemetry
