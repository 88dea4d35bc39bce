#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "core/batch.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// An open FFmpeg decoder that can turn its frames into batches. One thread uses it.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual AVCodecContext& context() = 0;

  /// A batch of one with the recording's format, complete on return. Its info is left blank.
  virtual Batch take(av::Frame frame) = 0;

  /// Lets go of all that belongs to its input. False if it is not fit to serve another.
  virtual bool detach() { return false; }

  /// An exception cannot pass through FFmpeg's C code, so our callbacks store theirs with
  /// `keep_failure`. This throws the stored one, if there is one.
  void rethrow_failure();

 protected:
  /// Call from a `catch` block, on any thread.
  void keep_failure();

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
};

/// Called on the thread that will use the decoder. If it is given one that a factory like it made,
/// and that has been detached, it makes that ready for its own input instead of opening another.
using DecoderFactory = std::function<std::unique_ptr<Decoder>(std::unique_ptr<Decoder> detached)>;

/// Throws if this FFmpeg has none.
const AVCodec& find_software_decoder(const AVCodecParameters& codec);

/// The decoder that can hand its work to NVDEC; null if this FFmpeg has none.
const AVCodec* find_nvdec_decoder(AVCodecID codec);

/// Whether the list that `get_format` is given includes NVDEC's frames.
bool offers_nvdec(const AVPixelFormat* offered);

/// Whether `context` is about to make frames of the same size and format as the first.
bool is_like_first_frame(const AVCodecContext& context, const VideoTraits& video);

/// Set up for one thread, but not opened.
av::CodecContext make_decoder_context(const AVCodec& codec, const VideoTraits& video);

/// FFmpeg's own `get_buffer2`, for frames that are within our limit.
int get_checked_buffer(AVCodecContext* context, AVFrame* frame, int flags);

/// `frame`'s properties and side data, without its samples.
av::Frame properties_of(const AVFrame& frame);

}  // namespace framepipe::decode
