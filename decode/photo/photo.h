#pragma once

// `open_photo` reads an image file's header and gives a decoder for it: libjpeg-turbo for JPEG,
// libtiff for TIFF, and FFmpeg for the rest. photo_input.h runs those over an input.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"
#include "kernels/jpeg/jpeg.h"
#include "media/ffmpeg.h"
#include "media/frame_photo.h"

namespace framepipe::decode {

/// All that is known of an image file but its samples.
struct PhotoInfo {
  FrameFormat format;             ///< planar, with the file's own orientation
  std::size_t working_bytes = 0;  ///< what decoding takes beside the frame
  media::FramePhoto contents;
  av::Frame properties = av::make_frame();  ///< its side data, such as the ICC profile
  std::vector<std::string> changes;  ///< for warnings: how the frame differs from what is stored
  std::string damage;                ///< the first that was found

  void note_damage(std::string_view what);
  void note_unread(std::string what, std::string reason);

  /// Adds one unread part for all `names`, which are what the file calls things of one `kind`.
  void note_unknown(std::string_view kind, std::vector<std::string> names);
  void note_further_pictures();

  /// Takes what follows the picture in its file. Padding is passed over.
  void note_trailer(std::string_view trailer, std::string_view signature);

  /// `code` is EXIF's or TIFF's, from 1 to 8.
  void set_orientation(std::size_t code);

  // A file's first of each counts.
  void set_exif(std::string_view exif);
  void set_xmp(std::string_view xmp);
  void set_color_profile(std::string_view profile);

  void add_side_data(AVFrameSideDataType type, std::string_view bytes) const;
};

/// An image file whose header has been read.
class PhotoDecoder {
 public:
  virtual ~PhotoDecoder() = default;

  /// Writes every sample of `target`, which is one frame of `info().format` in host memory. Where
  /// the file is damaged it gives what it can, and says so in `info()`. Throws an Error if it can
  /// give nothing. Call it once.
  virtual void decode(const Batch& target) = 0;

  /// For a decoder on the GPU: the scan of a baseline YCbCr JPEG, if `decode` would find no damage
  /// but in its codes. It lives as long as this.
  virtual std::optional<kernels::jpeg::Scan> baseline_scan() { return std::nullopt; }

  PhotoInfo& info() { return info_; }

 private:
  PhotoInfo info_;
};

/// Goes by the file's content, and by `usual_codec` where that does not tell. `file` must outlive
/// the decoder. Throws an Error that gives the cause, without the file's name.
std::unique_ptr<PhotoDecoder> open_photo(const AVPacket& file, AVCodecID usual_codec);

/// The size and the samples that `open_photo` would find, from as little of the file as tells them.
/// Empty if it cannot be read.
std::optional<FrameFormat> glance_at_photo(const std::filesystem::path& path,
                                           AVCodecID usual_codec);

/// True if all the bytes are 0x00, or all are 0xFF.
bool is_padding(std::string_view bytes);

}  // namespace framepipe::decode
