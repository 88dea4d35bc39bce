#include "encode/files/rules.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>

#include "core/address.h"
#include "core/text.h"
#include "encode/network/protocols.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

namespace fs = std::filesystem;

/// Renames in one step that fails if the name is taken. NFS can do that only by a link, and some
/// FUSE file systems not at all.
bool rename_if_free(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno == EEXIST || ::link(from.c_str(), to.c_str()) != 0) return false;
  ::unlink(from.c_str());
  return true;
}

bool is_address(std::string_view text) {
  if (text.find("://") != std::string_view::npos) return true;
  // Python's paths make one slash of the two, and FFmpeg needs none.
  constexpr auto kSchemes = std::to_array<std::string_view>(
      {"async", "file",  "ftp", "gs",   "http", "https", "rist", "rtmp", "rtmps", "rtp",
       "rtsp",  "rtsps", "s3",  "sftp", "smb",  "srt",   "tcp",  "tee",  "tls",   "udp"});
  const std::size_t colon = text.find(':');
  if (text.find('/', colon) == std::string_view::npos) return false;
  const std::string scheme = text::lower_case(text::trimmed(text.substr(0, colon)));
  return std::find(kSchemes.begin(), kSchemes.end(), scheme) != kSchemes.end();
}

}  // namespace

bool FileRules::may_replace(const fs::path& path) const {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status)) return true;
  if (fs::is_directory(status) || fs::is_other(status) || spares(path)) return false;
  if (overwrite) return true;
  return fs::is_regular_file(status) &&
         (fs::file_size(path, ignored) == 0 || (is_expendable && is_expendable(path)));
}

void FileRules::refuse(const fs::path& path) const {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::is_directory(status))
    throw Error(fmt::format("could not replace {}: Is a directory", path.string()));
  const bool is_for_ever = fs::is_other(status) || spares(path);
  throw UsageError(fmt::format("{} already exists; {}", path.string(),
                               is_for_ever ? "choose another name or folder" : "use --overwrite"));
}

void FileRules::rename(const fs::path& from, const fs::path& to) const {
  if (rename_if_free(from, to)) return;
  if (!may_replace(to)) refuse(to);
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw Error(fmt::format("could not finish {}: {}", to.string(), error.message()));
}

bool FileRules::remove(const fs::path& path) const {
  return !spares(path) && ::unlink(path.c_str()) == 0;
}

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_plain_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(fs::symlink_status(path, ignored));
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || is_output_address(path) || fs::is_other(fs::status(path, ignored));
}

void refuse_address(const fs::path& path) {
  if (!is_address(path.native())) return;
  if (is_output_address(path)) {
    throw UsageError(fmt::format("{} is an address, and only a run's output can be sent to one",
                                 shown_name(path.native())));
  }
  throw UsageError(
      fmt::format("{} is an address that framepipe cannot send to; it takes {}, each with ://",
                  without_address_secrets(path.native()), text::join(kOutputSchemes)));
}

void make_folder_for(const fs::path& path) {
  const fs::path folder = path.parent_path();
  std::error_code error;
  if (!folder.empty() && !fs::create_directories(folder, error) && error) {
    throw Error(fmt::format("could not make the folder {}: {}", folder.string(), error.message()));
  }
}

}  // namespace framepipe::encode
