#include "encode/mux/track_converter.h"

#include "framepipe/error.h"

namespace framepipe {

av::CodecContext open_track_decoder(const Track& track) {
  const AVCodec* codec = avcodec_find_decoder(track.codec->codec_id);
  if (codec == nullptr) throw Error("FFmpeg cannot decode it");
  av::CodecContext decoder = av::make_decoder(*codec, *track.codec, av::to_av(track.time_base));
  av::check(avcodec_open2(decoder.get(), codec, nullptr), "decode it");
  return decoder;
}

}  // namespace framepipe
