#include "pipeline/files/record_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "core/file.h"
#include "encode/output_file.h"
#include "framepipe/error.h"
#include "pipeline/files/claims.h"
#include "pipeline/files/inputs.h"

namespace framepipe::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 512;

/// Cameras have more kinds of file than any list of extensions holds.
bool is_binary(const fs::path& path) {
  return InputFile(path).read(0, kHeadBytes).find('\0') != std::string::npos;
}

bool is_earlier_record_file(const fs::path& path, RecordKind kind) {
  const std::string head = InputFile(path).read(0, kHeadBytes);
  if (kind == RecordKind::kStats)
    return head.starts_with(R"({"type":"batch")") || head.starts_with(R"({"type":"summary")");
  return head.starts_with("<!DOCTYPE html>\n") &&
         head.find("initial-scale=1\">\n<title>framepipe: ") != std::string::npos;
}

/// A file that the shell opened as standard output or error is written to, like a pipe.
bool is_record_stream(const fs::path& path) {
  return encode::is_stream(path) || standard_descriptor(path);
}

}  // namespace

const char* RecordFile::flag(RecordKind kind) {
  return kind == RecordKind::kStats ? "--stats" : "--report";
}

void RecordFile::check(const fs::path& path, RecordKind kind, bool overwrite) {
  encode::refuse_address(path);
  if (is_record_stream(path)) return;
  // Writing in place follows links, so the rule is for the file that they lead to.
  const fs::path file = resolved(path);
  if (!encode::is_plain_file(file)) return;
  const bool is_footage =
      has_camera_extension(path) || has_camera_extension(file) || is_binary(file);
  const encode::FileRules rules{
      .overwrite = overwrite && !is_footage,
      .is_expendable = [kind](const fs::path& old) { return is_earlier_record_file(old, kind); }};
  if (rules.may_replace(file)) return;
  throw UsageError(fmt::format("{} would replace {}, which is not an earlier {}; {}", flag(kind),
                               path.string(), kind == RecordKind::kStats ? "stats file" : "report",
                               is_footage ? "give it a name of its own" : "use --overwrite"));
}

RecordFile::RecordFile(fs::path path, RecordKind kind, bool overwrite, std::stop_token stop)
    : path_(std::move(path)),
      kind_(kind),
      overwrite_(overwrite),
      is_stream_(is_record_stream(path_)),
      writer_(std::move(stop)) {
  if (!is_stream_) {
    reopen();
  } else if (const std::error_code error = writer_.open(path_)) {
    encode::fail_on_output("open", path_, error);
  }
  if (is_cut_short()) encode::warn_of_cut_stream(path_);
}

void RecordFile::reopen() {
  if (is_stream_) return;
  check(path_, kind_, overwrite_);
  encode::make_folder_for(path_);
  // Its other names, such as a backup's, keep what it held.
  std::error_code error;
  const fs::path target = fs::canonical(path_, error);
  if (encode::is_plain_file(target) && fs::hard_link_count(target, error) > 1)
    fs::remove(target, error);
  const Descriptor file(
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0666));
  error =
      file.is_open() ? writer_.attach(file.get()) : std::error_code(errno, std::generic_category());
  if (error) encode::fail_on_output("create", path_, error);
}

void RecordFile::write(std::string_view text) {
  if (is_cut_short()) return;
  if (const std::error_code error = writer_.write(std::as_bytes(std::span(text))))
    encode::fail_on_output("write", path_, error);
  if (is_cut_short()) encode::warn_of_cut_stream(path_);
}

}  // namespace framepipe::pipeline
