#include "encode/files/provenance.h"

extern "C" {
#include <libavutil/crc.h>
}

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <string>
#include <string_view>

#include "encode/files/rules.h"
#include "encode/sinks/image_table.h"
#include "framepipe/error.h"
#include "media/mp4_box.h"
#include "media/output_tag.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStampAttribute = "user.framepipe";
constexpr const char* kLiveAttribute = "user.framepipe.live";

/// Checksums of the name, the group and the state, which are short enough to lie in the inode.
using StampValue = std::array<std::uint32_t, 3>;

std::uint32_t checksum_of(std::string_view text) {
  return av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U,
                reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
}

std::uint32_t name_checksum(const fs::path& path) { return checksum_of(path.filename().native()); }

/// A small file is known by its bytes. A large one, which would take long to read, is known by its
/// size and time.
std::optional<std::uint32_t> state_checksum(const Descriptor& file) {
  constexpr off_t kMostBytesRead = 1 << 16;
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) return std::nullopt;
  if (status.st_size > kMostBytesRead) {
    return checksum_of(
        fmt::format("{} {} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  }
  std::string bytes(status.st_size, '\0');
  if (::pread(file.get(), bytes.data(), bytes.size(), 0) != status.st_size) return std::nullopt;
  return checksum_of(bytes);
}

bool holds_output_tag(std::string_view bytes) {
  return bytes.find(media::kOutputTag) != std::string_view::npos;
}

/// An MP4 or MOV has its tag in the `moov` that follows the frames. If its run was killed, it has
/// none, and FFmpeg's placeholders still stand where the frames' size belongs.
bool is_own_movie(const InputFile& file, std::uint64_t file_bytes) {
  using namespace std::string_view_literals;
  constexpr std::array kUnfinished{"\0\0\0\10free\0\0\0\0mdat"sv, "\0\0\0\10wide\0\0\0\0mdat"sv};
  constexpr int kMostBoxes = 4;  // ftyp, a placeholder, mdat and moov
  std::uint64_t offset = 0;
  for (int count = 0; count < kMostBoxes; ++count) {
    const std::string header = file.read(offset, media::BoxHeader::kLongBytes);
    if (header.size() < media::BoxHeader::kLongBytes) return false;
    if (std::find(kUnfinished.begin(), kUnfinished.end(), header) != kUnfinished.end()) return true;
    const std::optional<media::BoxHeader> box = media::parse_box_header(header);
    if (!box || box->box_bytes > file_bytes - offset) return false;
    if (box->type == "moov") return holds_output_tag(file.read(offset, media::kOutputTagReach));
    offset += box->box_bytes;
  }
  return false;
}

/// True if `path` is a regular file that can be read, and `test` accepts it.
template <typename Test>
bool holds(const fs::path& path, const Test& test) {
  if (!is_plain_file(path)) return false;
  try {
    const std::size_t size = checked_file_size(path, std::numeric_limits<std::size_t>::max());
    const InputFile file(path);
    return test(file, size, file.read(0, std::min<std::size_t>(size, media::kOutputTagReach)));
  } catch (const Error&) {
    return false;
  }
}

bool is_empty_or_table(std::string_view start) {
  return start.empty() || start.starts_with(kImageTableHeader);
}

/// True if `path` was begun as `name`, or if its file system could not say so.
bool may_be_begun_as(const fs::path& path, const fs::path& name) {
  std::uint32_t value = 0;
  const ssize_t size = ::lgetxattr(path.c_str(), kStampAttribute, &value, sizeof value);
  return size < 0 ? errno == ENOTSUP : value == name_checksum(name);
}

}  // namespace

void Stamp::put(const Descriptor& file, const fs::path& name, const fs::path& group) {
  const std::optional<std::uint32_t> state = state_checksum(file);
  if (!state) return;
  const StampValue value{name_checksum(name), name_checksum(group), *state};
  ::fsetxattr(file.get(), kStampAttribute, value.data(), sizeof value, 0);
}

void Stamp::begin(const Descriptor& file, const fs::path& name) {
  const std::uint32_t value = name_checksum(name);
  ::fsetxattr(file.get(), kStampAttribute, &value, sizeof value, 0);
}

bool Stamp::was_begun(const fs::path& path) {
  return ::lgetxattr(path.c_str(), kStampAttribute, nullptr, 0) > 0;
}

std::optional<Stamp> Stamp::of(const fs::path& path) {
  StampValue value{};
  if (::lgetxattr(path.c_str(), kStampAttribute, value.data(), sizeof value) != sizeof value)
    return std::nullopt;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  Stamp stamp;
  stamp.name_ = value[0];
  stamp.group_ = value[1];
  stamp.is_unchanged_ = value[2] == state_checksum(file);
  return stamp;
}

bool Stamp::is_for(const fs::path& name) const { return name_ == name_checksum(name); }

bool Stamp::is_in(const fs::path& group) const { return group_ == name_checksum(group); }

bool is_stamped_in(const fs::path& path, const fs::path& group) {
  const std::optional<Stamp> stamp = Stamp::of(path);
  return stamp && stamp->is_unchanged() && stamp->is_for(path) && stamp->is_in(group);
}

void mark_as_live(const Descriptor& file) { ::fsetxattr(file.get(), kLiveAttribute, "1", 1, 0); }

bool is_live_recording(const fs::path& path) {
  return ::lgetxattr(path.c_str(), kLiveAttribute, nullptr, 0) > 0 ||
         holds(path, [](const InputFile& /*file*/, std::size_t /*size*/, std::string_view start) {
           return start.find(media::kLiveOutputTag) != std::string_view::npos;
         });
}

bool has_own_bytes(const fs::path& path) {
  return holds(path, [](const InputFile& file, std::size_t size, std::string_view start) {
    // An array's header counts no frames until its run ends.
    const bool is_growing_array =
        start.starts_with("\x93NUMPY") && start.find("'shape': (0, ") < start.find('\n');
    return is_empty_or_table(start) || holds_output_tag(start) || is_growing_array ||
           is_own_movie(file, size);
  });
}

bool is_own_work(const fs::path& path, const fs::path& name) {
  if (!is_plain_file(path)) return false;
  if (const std::optional<Stamp> stamp = Stamp::of(path))
    return stamp->is_unchanged() && stamp->is_for(name);
  if (may_be_begun_as(path, name)) return has_own_bytes(path);
  // An unfinished set that was copied without its stamps must not stand in the next run's way.
  return holds(path, [](const InputFile& /*file*/, std::size_t /*size*/, std::string_view start) {
    return is_empty_or_table(start);
  });
}

}  // namespace framepipe::encode
