#include "tests/support/files.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace framepipe::test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "framepipe-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::optional<std::filesystem::path> sample_media(const std::filesystem::path& name) {
  const char* folder = std::getenv("FRAMEPIPE_MEDIA");
  if (folder == nullptr || !std::filesystem::exists(folder / name)) return std::nullopt;
  return folder / name;
}

}  // namespace framepipe::test
