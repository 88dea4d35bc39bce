#include "decode/photo/photo.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "core/bytes.h"
#include "core/text.h"
#include "decode/demux/sequence.h"
#include "decode/photo/chunks.h"
#include "decode/photo/decoders.h"
#include "decode/photo/jpeg_file.h"
#include "framepipe/error.h"
#include "media/tiff.h"

namespace framepipe::decode {
namespace {

/// FFmpeg names the demuxer of each image format after its codec, as in `png_pipe`.
AVCodecID codec_of_image(const AVPacket& file, AVCodecID usual_codec) {
  constexpr int kProbedBytes = 2048;
  constexpr std::string_view kSuffix = "_pipe";
  const AVProbeData start{"", file.data, std::min(file.size, kProbedBytes)};
  const AVInputFormat* format = av_probe_input_format(&start, 1);
  std::string name = format != nullptr ? format->name : "";
  if (name == "apng") return AV_CODEC_ID_PNG;
  if (!name.ends_with(kSuffix)) return usual_codec;
  name.resize(name.size() - kSuffix.size());
  const AVCodecDescriptor* codec = avcodec_descriptor_get_by_name(name.c_str());
  return codec != nullptr ? codec->id : usual_codec;
}

/// As netpbm files may hold, and others that were joined end to end.
bool has_second_image(const AVPacket& file, AVCodecID codec) {
  const std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser(
      av_parser_init(codec), av_parser_close);
  if (!parser) return false;
  std::uint8_t* first = nullptr;
  int first_size = 0;
  av_parser_parse2(parser.get(), av::make_codec_context(avcodec_find_decoder(codec)).get(), &first,
                   &first_size, file.data, file.size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
  const std::string_view text = as_text(av::bytes_of(file));
  return first_size > 0 && first_size < file.size &&
         text.substr(first_size).starts_with(text.substr(0, 2));
}

bool has_only_samples(AVCodecID codec) {
  constexpr std::array kCodecs{AV_CODEC_ID_BMP, AV_CODEC_ID_PAM, AV_CODEC_ID_PBM,
                               AV_CODEC_ID_PFM, AV_CODEC_ID_PGM, AV_CODEC_ID_PGMYUV,
                               AV_CODEC_ID_PPM, AV_CODEC_ID_QOI};
  return std::find(kCodecs.begin(), kCodecs.end(), codec) != kCodecs.end();
}

std::unique_ptr<PhotoDecoder> open_jpeg(const AVPacket& file) {
  const JpegFile jpeg(as_text(av::bytes_of(file)));
  auto decoder =
      jpeg.suits_libjpeg() ? open_with_libjpeg(jpeg) : open_with_ffmpeg(file, AV_CODEC_ID_MJPEG);
  jpeg.describe(decoder->info());
  return decoder;
}

std::unique_ptr<PhotoDecoder> open_other_format(const AVPacket& file, AVCodecID codec) {
  const std::string_view bytes = as_text(av::bytes_of(file));
  std::unique_ptr<PhotoDecoder> decoder;
  try {
    decoder = open_with_ffmpeg(file, codec);
  } catch (const Error&) {
    if (!is_animated_webp(bytes)) throw;
    throw Error(
        "it is an animated WebP, which this FFmpeg cannot decode; save its frames as a numbered "
        "sequence");
  }
  if (bytes.starts_with(kPngSignature)) {
    describe_png(bytes, decoder->info());
  } else if (is_webp(bytes)) {
    describe_webp(bytes, decoder->info());
  } else if (has_second_image(file, codec)) {
    decoder->info().note_further_pictures();
  }
  if (!has_only_samples(codec) && codec != AV_CODEC_ID_PNG && codec != AV_CODEC_ID_WEBP) {
    decoder->info().note_unread(fmt::format("any metadata of the {} file", avcodec_get_name(codec)),
                                "it is read only from JPEG, PNG, TIFF and WebP");
  }
  return decoder;
}

/// Throws if `start` is too little of its file.
FrameFormat format_in_header(const AVPacket& start, AVCodecID usual_codec) {
  const std::string_view bytes = as_text(av::bytes_of(start));
  if (!bytes.starts_with(kJpegSignature))
    return glance_with_ffmpeg(start, codec_of_image(start, usual_codec));
  return open_jpeg(start)->info().format;
}

}  // namespace

void PhotoInfo::note_damage(std::string_view what) {
  if (damage.empty()) damage = what;
}

void PhotoInfo::note_unread(std::string what, std::string reason) {
  const auto is_same = [&](const media::UnreadPart& part) { return part.what == what; };
  if (std::none_of(contents.unread.begin(), contents.unread.end(), is_same))
    contents.unread.push_back({std::move(what), std::move(reason)});
}

void PhotoInfo::note_unknown(std::string_view kind, std::vector<std::string> names) {
  constexpr std::size_t kMostNames = 24;
  if (names.empty()) return;
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const bool is_one = names.size() == 1;
  if (const std::size_t count = names.size(); count > kMostNames) {
    names.resize(kMostNames);
    names.push_back(fmt::format("and {} more", count - kMostNames));
  }
  note_unread(fmt::format("the {}{} {}", kind, is_one ? "" : "s", text::join(names)),
              is_one ? "it is not read" : "they are not read");
}

void PhotoInfo::note_further_pictures() {
  note_unread("every picture but the first",
              "an image file gives one frame; save them as a numbered sequence");
}

void PhotoInfo::note_trailer(std::string_view trailer, std::string_view signature) {
  if (is_padding(text::trimmed(trailer))) return;
  if (trailer.starts_with(signature)) return note_further_pictures();
  note_unread("the data that follows the picture", "it is not read");
}

void PhotoInfo::set_orientation(std::size_t code) {
  constexpr std::array<Orientation, 8> kByCode{
      {{}, {0, true}, {2, false}, {2, true}, {3, true}, {1, false}, {1, true}, {3, false}}};
  if (code >= 1 && code <= kByCode.size()) format.orientation = kByCode[code - 1];
}

void PhotoInfo::set_exif(std::string_view exif) {
  if (!contents.metadata.exif.empty()) return note_unread("further EXIF", "only the first is read");
  // Some programs write JPEG's preamble to other types of file too.
  if (exif.starts_with(media::kExifPreamble)) exif.remove_prefix(media::kExifPreamble.size());
  contents.metadata.exif.assign(exif.begin(), exif.end());
  if (const std::optional<media::TiffView> tiff = media::TiffView::of(exif))
    set_orientation(tiff->value(tiff->first_directory(), media::TiffTag::kOrientation));
}

void PhotoInfo::set_xmp(std::string_view xmp) {
  if (!contents.metadata.xmp.empty()) return note_unread("further XMP", "only the first is read");
  contents.metadata.xmp = xmp;
}

void PhotoInfo::set_color_profile(std::string_view profile) {
  constexpr std::size_t kColorSpaceAt = 16;
  if (profile.empty() || contents.metadata.has_color_profile) return;
  const std::string_view space = profile.substr(std::min(kColorSpaceAt, profile.size()), 4);
  if (space == "GRAY" || space == "CMYK" || space == "Lab ")
    return note_unread("the ICC profile", "framepipe keeps only profiles of RGB");
  add_side_data(AV_FRAME_DATA_ICC_PROFILE, profile);
  contents.metadata.has_color_profile = true;
}

void PhotoInfo::add_side_data(AVFrameSideDataType type, std::string_view bytes) const {
  const AVFrameSideData* entry = av_frame_new_side_data(properties.get(), type, bytes.size());
  if (entry == nullptr) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), entry->data);
}

std::unique_ptr<PhotoDecoder> open_photo(const AVPacket& file, AVCodecID usual_codec) {
  const std::string_view bytes = as_text(av::bytes_of(file));
  if (bytes.starts_with(kJpegSignature)) return open_jpeg(file);
  if (is_tiff(bytes)) return open_tiff(file);
  return open_other_format(file, codec_of_image(file, usual_codec));
}

std::optional<FrameFormat> glance_at_photo(const std::filesystem::path& path,
                                           AVCodecID usual_codec) {
  constexpr std::size_t kUsualHeaderBytes = std::size_t{64} << 10;
  for (const std::size_t most_bytes : {kUsualHeaderBytes, kWholeImage}) {
    try {
      const av::Packet start = read_image(path, most_bytes);
      // A TIFF's directory may lie anywhere in it.
      if (is_tiff(as_text(av::bytes_of(*start)))) return glance_at_tiff(path);
      return format_in_header(*start, usual_codec);
    } catch (const Error&) {
      continue;  // decoding reports the cause
    }
  }
  return std::nullopt;
}

bool is_padding(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos ||
         bytes.find_first_not_of('\xFF') == std::string_view::npos;
}

}  // namespace framepipe::decode
