#include <fmt/core.h>

#include "core/log.h"
#include "core/text.h"
#include "encode/codec/codecs.h"
#include "encode/codec/encoder.h"
#include "encode/sink.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe {

std::vector<std::string> working_encoders(Device& device) {
  const av::CallScope scope;
  std::vector<std::string> lines;
  for (const CodecFamily& family : kCodecFamilies) {
    try {
      const AVCodec& codec = find_encoder(family.name);
      const FrameFormat sample{
          .width = 320, .height = 240, .chroma_shift_x = 1, .chroma_shift_y = 1};
      const EncoderRequest request{
          .codec = &codec, .may_use_gpu = true, .format = encodable_format(codec, sample, false)};
      std::vector<std::string> names{open_encoder(request, device)->name()};
      if (names[0] != codec.name) names.emplace_back(codec.name);
      lines.push_back(fmt::format("{}: {}", family.name, text::join(names)));
    } catch (const Error& error) {
      log::debug("{}: {}", family.name, error.what());
    }
  }
  return lines;
}

}  // namespace framepipe
