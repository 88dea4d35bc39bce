#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

namespace framepipe {

/// Owns a file descriptor, or nothing if its number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { close(); }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  /// False, with `errno` set, if the last writes failed.
  bool close();

 private:
  int number_;
};

/// A new file with no name, which goes when it is closed. An empty `folder` means the system's for
/// temporary files. It is not open, and `errno` is set, if it cannot be made.
Descriptor open_temporary_file(const std::filesystem::path& folder = {});

// These throw an Error that names the file and the cause. Unlike a std::ifstream, they leave no
// descriptor to a program that another thread starts meanwhile.

/// A file that is read a part at a time.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  /// The `size` bytes from `offset` on, or as many as there are.
  std::string read(std::size_t offset, std::size_t size) const;

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

/// The size of a regular file, which may be at most `max_bytes`.
std::size_t checked_file_size(const std::filesystem::path& path, std::size_t max_bytes);

/// Fills `bytes` from the start of a regular file, which must have as many.
void read_start(const std::filesystem::path& path, std::span<std::byte> bytes);

/// All of a regular file, which may have at most `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// False too unless both are regular files that can be read.
bool have_same_bytes(const std::filesystem::path& left, const std::filesystem::path& right);

}  // namespace framepipe
