#include "media/frame_photo.h"

#include <memory>
#include <new>
#include <tuple>
#include <utility>

#include "media/ffmpeg.h"

namespace framepipe::media {

void attach_photo(AVFrame& properties, FramePhoto photo) {
  auto owner = std::make_unique<FramePhoto>(std::move(photo));
  const auto destroy = [](void* held, std::uint8_t*) { delete static_cast<FramePhoto*>(held); };
  av_buffer_unref(&properties.opaque_ref);
  properties.opaque_ref = av_buffer_create(nullptr, 0, destroy, owner.get(), 0);
  if (properties.opaque_ref == nullptr) throw std::bad_alloc();
  std::ignore = owner.release();
}

const FramePhoto* photo_of(const FrameInfo& frame) {
  const auto* properties = static_cast<const AVFrame*>(frame.side_data.get());
  if (properties == nullptr || properties->opaque_ref == nullptr) return nullptr;
  return static_cast<const FramePhoto*>(av_buffer_get_opaque(properties->opaque_ref));
}

}  // namespace framepipe::media
