#include "decode/demux/sequence.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <string>

#include "core/file.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

namespace fs = std::filesystem;

/// What FFmpeg makes of the pattern for one number; empty if it is no pattern.
std::string numbered_name(const std::string& pattern, int number) {
  std::array<char, PATH_MAX> name{};
  return av_get_frame_filename(name.data(), name.size(), pattern.c_str(), number) < 0 ? ""
                                                                                      : name.data();
}

}  // namespace

std::map<int, fs::path> list_sequence(const fs::path& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored)) return {};
  const std::string wanted = pattern.filename();
  const std::string zero = numbered_name(wanted, 0);
  if (zero.empty()) return {};
  // Where the number starts: a long one differs from 0 in its first digit, but for padding.
  const std::string large = numbered_name(wanted, INT_MAX);
  const std::size_t number_at =
      std::mismatch(zero.begin(), zero.end(), large.begin(), large.end()).first - zero.begin();
  const std::size_t suffix_size = large.size() - number_at - std::to_string(INT_MAX).size();

  std::map<int, fs::path> by_number;
  const fs::path folder = pattern.parent_path();
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.size() < zero.size()) continue;
    int number = 0;
    std::from_chars(name.data() + number_at, name.data() + name.size() - suffix_size, number);
    if (numbered_name(wanted, number) == name) by_number[number] = folder / name;
  }
  return by_number;
}

av::Packet read_image(const fs::path& path, std::size_t most_bytes) {
  const std::size_t size =
      std::min(checked_file_size(path, INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE - 1), most_bytes);
  if (size == 0) throw Error(fmt::format("{} is empty", path.filename().string()));
  av::Packet packet = av::make_packet();
  av::check(av_new_packet(packet.get(), static_cast<int>(size)), "hold an image");
  read_start(path, std::as_writable_bytes(std::span(packet->data, size)));
  packet->flags |= AV_PKT_FLAG_KEY;
  return packet;
}

}  // namespace framepipe::decode
