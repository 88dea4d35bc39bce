#include "decode/inventory/file_bytes.h"

#include <algorithm>

#include "media/ffmpeg.h"

namespace framepipe::decode {

FileBytes FileBytes::of(AVIOContext& io) {
  return {.size = avio_size(&io), .read = [&io](std::int64_t offset, std::size_t count) {
            std::string bytes(count, '\0');
            auto* data = reinterpret_cast<unsigned char*>(bytes.data());
            const bool is_there = avio_seek(&io, offset, SEEK_SET) >= 0;
            bytes.resize(is_there ? std::max(avio_read(&io, data, static_cast<int>(count)), 0) : 0);
            return bytes;
          }};
}

}  // namespace framepipe::decode
