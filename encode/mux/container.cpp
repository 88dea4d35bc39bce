#include "encode/mux/container.h"

#include <algorithm>
#include <new>

#include "core/text.h"
#include "encode/network/protocols.h"

namespace framepipe::encode {
namespace {

// The MPEG-TS muxer takes any codec, but writes the rest as private data that nothing can read.
constexpr std::array kTransportStreamCodecs{
    AV_CODEC_ID_H264,  AV_CODEC_ID_HEVC,  AV_CODEC_ID_MPEG1VIDEO,   AV_CODEC_ID_MPEG2VIDEO,
    AV_CODEC_ID_MPEG4, AV_CODEC_ID_AAC,   AV_CODEC_ID_AAC_LATM,     AV_CODEC_ID_AC3,
    AV_CODEC_ID_EAC3,  AV_CODEC_ID_MP2,   AV_CODEC_ID_MP3,          AV_CODEC_ID_OPUS,
    AV_CODEC_ID_DTS,   AV_CODEC_ID_S302M, AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT};

// What RTP can carry and RTSP's servers and players know.
constexpr std::array kRtspCodecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC,     AV_CODEC_ID_MPEG4,
                                 AV_CODEC_ID_AAC,  AV_CODEC_ID_MP2,      AV_CODEC_ID_MP3,
                                 AV_CODEC_ID_OPUS, AV_CODEC_ID_PCM_ALAW, AV_CODEC_ID_PCM_MULAW};

constexpr Container kFlvStream{Container::Id::kFlv, "RTMP", "flv"};
constexpr Container kRtspStream{Container::Id::kRtsp, "RTSP", "rtsp"};

}  // namespace

bool Container::holds(const AVCodecParameters& stream) const {
  const bool is_aac = stream.codec_id == AV_CODEC_ID_AAC;
  // RTSP describes AAC before its first packet, and a transport stream's has no such description.
  if (id == Id::kRtsp) {
    return std::count(kRtspCodecs.begin(), kRtspCodecs.end(), stream.codec_id) > 0 &&
           (!is_aac || stream.extradata_size > 0);
  }
  // FLV has tags for other sound, which RTMP's servers refuse.
  if (id == Id::kFlv && stream.codec_type != AVMEDIA_TYPE_VIDEO) return is_aac;
  const MuxerContext trial = make_context();
  const bool is_listed =
      id == Id::kTransportStream
          ? std::count(kTransportStreamCodecs.begin(), kTransportStreamCodecs.end(),
                       stream.codec_id) > 0
          : avformat_query_codec(trial->oformat, stream.codec_id, FF_COMPLIANCE_NORMAL) == 1;
  if (!is_listed) return false;

  // A muxer has rules beyond its list of codecs, which it applies as it starts.
  AVIOContext unwritten{.seekable = AVIO_SEEKABLE_NORMAL};
  trial->pb = &unwritten;
  add_stream(*trial, *untagged_copy(stream));
  const bool starts = avformat_init_output(trial.get(), nullptr) >= 0;
  trial->pb = nullptr;
  return starts;
}

bool Container::holds(AVCodecID video_codec) const {
  const av::CodecParameters stream = av::make_parameters();
  stream->codec_type = AVMEDIA_TYPE_VIDEO;
  stream->codec_id = video_codec;
  stream->format = AV_PIX_FMT_YUV420P;
  stream->width = stream->height = 64;
  return holds(*stream);
}

MuxerContext Container::make_context() const {
  AVFormatContext* context = nullptr;
  av::check(avformat_alloc_output_context2(&context, nullptr, muxer, ""), "start a muxer");
  context->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;  // for spherical video's boxes
  return MuxerContext(context);
}

const Container* find_container(const std::filesystem::path& path) {
  const bool is_address = is_output_address(path);
  if (is_address && path.native().starts_with("rtmp")) return &kFlvStream;
  if (is_address && path.native().starts_with("rtsp")) return &kRtspStream;
  const std::string extension = is_address ? ".ts" : text::lower_extension(path);
  for (const Container& container : kContainers) {
    if (container.extension == extension) return &container;
  }
  return nullptr;
}

av::CodecParameters untagged_copy(const AVCodecParameters& parameters) {
  av::CodecParameters copy = av::clone(parameters);
  copy->codec_tag = 0;
  return copy;
}

AVStream& add_stream(AVFormatContext& context, const AVCodecParameters& parameters) {
  AVStream* stream = avformat_new_stream(&context, nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  av::check(avcodec_parameters_copy(stream->codecpar, &parameters), "describe a stream");
  stream->sample_aspect_ratio = parameters.sample_aspect_ratio;
  return *stream;
}

}  // namespace framepipe::encode
