#include "core/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/memory.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

[[noreturn]] void fail_to_read(const std::filesystem::path& path, const std::string& reason) {
  throw Error(fmt::format("could not read {}: {}", path.string(), reason));
}

}  // namespace

bool Descriptor::close() { return !is_open() || ::close(std::exchange(number_, -1)) == 0; }

Descriptor open_temporary_file(const std::filesystem::path& folder) {
  std::error_code error;
  std::string name =
      (folder.empty() ? std::filesystem::temp_directory_path(error) : folder) / ".framepipe-XXXXXX";
  if (error) {
    errno = error.value();
    return Descriptor();
  }
  Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
  if (file.is_open()) ::unlink(name.c_str());
  return file;
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_.is_open()) fail_to_read(path_, std::generic_category().message(errno));
}

std::string InputFile::read(std::size_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count =
        ::pread(file_.get(), &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(path_, std::generic_category().message(errno));
    if (count > 0) filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

std::size_t checked_file_size(const std::filesystem::path& path, std::size_t max_bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) fail_to_read(path, error.message());
  if (size > max_bytes) fail_to_read(path, "it is larger than " + describe_bytes(max_bytes));
  return size;
}

void read_start(const std::filesystem::path& path, std::span<std::byte> bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) fail_to_read(path, std::generic_category().message(errno));
  while (!bytes.empty()) {
    const ssize_t count = ::read(file.get(), bytes.data(), bytes.size());
    if (count == 0) fail_to_read(path, "it ends early");
    if (count < 0 && errno != EINTR) fail_to_read(path, std::generic_category().message(errno));
    if (count > 0) bytes = bytes.subspan(count);
  }
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string bytes(checked_file_size(path, max_bytes), '\0');
  read_start(path, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

bool have_same_bytes(const std::filesystem::path& left, const std::filesystem::path& right) {
  constexpr std::size_t kBlockBytes = std::size_t{1} << 16;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(left, error);
  if (error || size != std::filesystem::file_size(right, error)) return false;
  try {
    const InputFile first(left);
    const InputFile second(right);
    for (std::size_t offset = 0; offset < size; offset += kBlockBytes) {
      if (first.read(offset, kBlockBytes) != second.read(offset, kBlockBytes)) return false;
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace framepipe
