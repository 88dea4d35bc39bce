#include "cli/text_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "framepipe/error.h"

namespace framepipe::cli {

TextFile::TextFile(std::filesystem::path path)
    : path_(std::move(path)), file_(stdout, std::fflush) {
  if (path_ == "-") return;
  std::error_code reported_by_fopen;
  std::filesystem::create_directories(path_.parent_path(), reported_by_fopen);
  file_ = {std::fopen(path_.c_str(), "w"), std::fclose};
  if (!file_) fail();
}

void TextFile::write(std::string_view text) {
  const bool is_whole = std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size();
  if (!is_whole || std::fflush(file_.get()) != 0) fail();
}

void TextFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_ == "-" ? "standard output" : path_.string(),
                          std::strerror(errno)));
}

void print(std::string_view text) { TextFile("-").write(std::string(text) + "\n"); }

}  // namespace framepipe::cli
