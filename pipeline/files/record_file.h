#pragma once

#include <filesystem>
#include <stop_token>
#include <string_view>

#include "core/stream_writer.h"

namespace framepipe::pipeline {

enum class RecordKind { kStats, kReport };

/// The file of `--stats` or `--report`. It is written in place, where its reader may already have
/// it open, and so has no partial name. Failures throw an Error.
class RecordFile {
 public:
  /// The option that names it.
  static const char* flag(RecordKind kind);

  /// Throws a UsageError unless the file may be written. It may replace an earlier one of its kind.
  /// With `overwrite` it may replace any file but footage, which is what the option gets when its
  /// value is forgotten before a list of inputs.
  static void check(const std::filesystem::path& path, RecordKind kind, bool overwrite);

  /// Checks, and then creates or empties the file. Missing folders are made.
  RecordFile(std::filesystem::path path, RecordKind kind, bool overwrite, std::stop_token stop);

  /// Does that again, since another file may have taken the name. Leaves a stream as it is.
  void reopen();

  void write(std::string_view text);

  /// True if it is a stream whose reader was given up after a stop.
  bool is_cut_short() const { return writer_.is_cut_short(); }

 private:
  std::filesystem::path path_;
  RecordKind kind_;
  bool overwrite_;
  bool is_stream_;
  StreamWriter writer_;
};

}  // namespace framepipe::pipeline
