// The input is an MP4 file. Its boxes are surveyed, and then put into it as if it were an output.

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "decode/demux/fragments.h"
#include "decode/inventory/movie_survey.h"
#include "decode/inventory/movie_tags.h"
#include "encode/mux/movie_editor.h"
#include "framepipe/error.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  const std::string_view bytes = as_text({data, size});
  // Only a file that has a fragment can end inside one.
  if (decode::ends_inside_fragment(decode::FileBytes::in_memory(bytes, true)) &&
      bytes.find("moof") == std::string_view::npos) {
    std::abort();
  }
  decode::Findings findings;
  auto survey = decode::survey_movie(decode::FileBytes::in_memory(bytes, true), true, findings);
  if (!survey) return 0;

  media::Recording recording;
  for (media::TrackBoxes& boxes : survey->tracks)
    recording.other_tracks.push_back({.boxes = std::make_shared<media::TrackBoxes>(boxes)});
  decode::untagged_boxes(survey->movie, recording);

  encode::MovieEditor editor(&survey->movie);
  for (const media::Track& track : recording.other_tracks)
    editor.add_track(track.boxes->id, track, track.boxes->sample_entries.size() == 1);
  static const test::TempFolder folder;
  encode::OutputFile file(folder / "fuzz.mp4", {}, {.access = encode::OutputFile::Access::kRandom});
  file.write(bytes);
  try {
    editor.edit_stream(bytes.substr(0, size / 2));
    editor.edit_stream(bytes.substr(size / 2));
    editor.edit_file(file);
  } catch (const Error&) {
    return 0;
  }
  if (file.seek(0, SEEK_END) < static_cast<std::int64_t>(size)) std::abort();
  return 0;
}
