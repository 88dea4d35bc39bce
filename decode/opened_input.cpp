#include "decode/opened_input.h"

#include "core/log.h"
#include "decode/describe.h"

namespace framepipe::decode {

OpenedInput::OpenedInput(const InputOptions& options)
    : stop(options.stop),
      demuxer(options),
      video(study_video(demuxer)),
      lead(options.trim.is_whole() ? lead_of_other_tracks(demuxer, video) : 0),
      recording(describe(demuxer, video, options, lead)) {
  if ((av_pix_fmt_desc_get(video.pixel_format)->flags & AV_PIX_FMT_FLAG_FLOAT) != 0)
    log::warn("{}: its floating-point samples from 0 to 1 are rounded to 16 bits", options.path);
}

}  // namespace framepipe::decode
