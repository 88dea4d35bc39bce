#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace framepipe::cli {

/// A file that is written as the run goes; `-` is standard output. Failures throw an Error.
class TextFile {
 public:
  /// Creates or empties the file, and makes missing folders.
  explicit TextFile(std::filesystem::path path);

  void write(std::string_view text);

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Writes `text` and a line end to standard output.
void print(std::string_view text);

}  // namespace framepipe::cli
