#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace framepipe::test {

/// A new, empty folder that is removed with all in it.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

/// A file of the optional sample footage, under $FRAMEPIPE_MEDIA; empty if it is not there.
std::optional<std::filesystem::path> sample_media(const std::filesystem::path& name);

}  // namespace framepipe::test
