#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "core/file.h"
#include "decode/demux/container_reader.h"
#include "decode/input.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/output_tag.h"

namespace framepipe {
namespace {

bool has_output_tag(std::string_view text) { return text.find(kOutputTag) != std::string::npos; }

bool starts_tagged(const std::filesystem::path& path) {
  const std::size_t size = checked_file_size(path, std::numeric_limits<std::size_t>::max());
  std::string start(std::min<std::size_t>(size, kOutputTagReach), '\0');
  read_start(path, std::as_writable_bytes(std::span(start)));
  return has_output_tag(start);
}

/// An MP4 may describe its tracks at its end.
bool has_tagged_track(const std::filesystem::path& path) {
  const av::CallScope scope;
  const decode::ContainerReader container(std::filesystem::absolute(path), {});
  const AVFormatContext& context = container.context();
  const std::span streams(context.streams, context.nb_streams);
  return std::any_of(streams.begin(), streams.end(), [](const AVStream* stream) {
    const AVDictionaryEntry* handler = av_dict_get(stream->metadata, "handler_name", nullptr, 0);
    return handler != nullptr && has_output_tag(handler->value);
  });
}

}  // namespace

bool is_framepipe_output(const std::filesystem::path& path) {
  try {
    return starts_tagged(path) || has_tagged_track(path);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace framepipe
