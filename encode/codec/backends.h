#pragma once

// The table of encoders. To add one, write a subclass of Encoder and give it a row in
// `encoder_backends`. It can then be named in `codec`, chosen for its family, listed by `info` and
// explained by `check`.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encode/codec/encoder.h"

namespace framepipe::encode {

/// Why a back end does not serve, as a clause such as "it does not take interlaced frames". Empty
/// if nothing is in its way.
using Obstacle = std::optional<std::string>;

/// One encoder, before it is opened.
struct EncoderBackend {
  using Check = std::function<Obstacle(const EncoderRequest&, const Device&)>;

  std::string name;  ///< in lower case
  AVCodecID codec = AV_CODEC_ID_NONE;
  /// Null unless the encoder is FFmpeg's. Only those take `options`.
  const AVCodec* ffmpeg_codec = nullptr;
  Obstacle missing;  ///< why this build lacks it

  std::vector<FrameFormat> formats;  ///< only their model, depth, subsampling, alpha and layout
  int least_side = 1;                ///< a smaller frame is padded to this
  int most_bits = 16;                ///< that it codes, whatever `formats` it takes
  /// Whether a picture with more depth or chroma than `formats` is reduced, with a warning. If not,
  /// it is refused.
  bool may_reduce = true;

  /// Why it cannot serve a request, even when it is asked for by name. May be null.
  Check obstacle;

  /// Set only for a stand-in: a faster encoder that takes the place of its family's software
  /// encoder where that loses nothing. Gives any further reason not to choose it unasked.
  Check stand_in_obstacle;

  /// Gets only a request with no obstacle. Throws an Error that says why if it still cannot open.
  std::function<std::unique_ptr<Encoder>(const EncoderRequest&, Device&)> open;

  bool is_stand_in() const { return stand_in_obstacle != nullptr; }
};

using BackendTable = std::span<const EncoderBackend>;

/// The back ends of every family, each family's in order of preference.
BackendTable encoder_backends();

/// A row for any video encoder of FFmpeg's, whether or not the table has it. If FFmpeg has none of
/// that name, the row is `missing`.
EncoderBackend ffmpeg_backend(const std::string& name, AVCodecID codec = AV_CODEC_ID_NONE);

/// The obstacle of a back end that needs a GPU.
Obstacle unless_cuda(const Device& device);

}  // namespace framepipe::encode
