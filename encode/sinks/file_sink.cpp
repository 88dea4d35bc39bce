#include "encode/sinks/file_sink.h"

#include <fmt/core.h>

#include <utility>

#include "core/log.h"
#include "encode/redaction.h"
#include "framepipe/error.h"
#include "media/call_scope.h"

namespace framepipe::encode {
namespace {

/// A photo's own parts are missed in any output.
log::Level container_level(const media::Recording& input, bool output_has_tracks) {
  const bool is_surprise = output_has_tracks || input.is_photo || input.holds_photos;
  return is_surprise ? log::Level::kWarning : log::Level::kDebug;
}

}  // namespace

FileSink::FileSink(const SinkSetup& setup, bool has_tracks)
    : losses_(setup.path, setup.recording, setup.notices,
              container_level(setup.recording, has_tracks)),
      rules_(setup.rules),
      whole_(setup.recording) {
  if (setup.settings.drop != Drop{}) redacted_ = redacted(whole_, setup.settings.drop, losses_);
}

void FileSink::commit() {
  losses_.add_unread();
  if (!file_ || !file_->ending()) return;
  if (file_->ending() == Ending::kInterrupted) {
    keep_unfinished();
    return;
  }
  try {
    take_names();
  } catch (const Error& error) {
    // The output is whole and may have taken hours, so a failed rename must not cost it.
    if (!keep_unfinished()) throw;
    throw Error(fmt::format("{}; the output stays as {}", error.what(), location().string()));
  }
}

void FileSink::salvage() {
  if (ImageSet* images = image_set()) images->keep_images();
  if (!file_ || !file_->salvage()) return;
  log::warn("what was recorded before the failure stays as {}", location().string());
}

void FileSink::take_names() {
  std::vector<OutputFile*> files = sidecar_files();
  files.push_back(&*file_);
  // Or a sidecar could be left beside a file that is not its video.
  for (const OutputFile* file : files) file->check_name();
  if (ImageSet* images = image_set()) images->commit_images();
  for (OutputFile* file : files) {
    if (file->commit()) names_taken_.push_back(file->path());
  }
}

bool FileSink::keep_unfinished() {
  if (ImageSet* images = image_set()) images->keep_images();
  for (OutputFile* sidecar : sidecar_files())
    sidecar->keep_as_partial(location().replace_extension(sidecar->path().extension()));
  return file_->keep_as_partial();
}

void FileSink::drain_empty(Ending ending) const {
  if (ending == Ending::kComplete) throw Error("no frames to write to " + path().string());
}

EncodingSink::EncodingSink(const SinkSetup& setup, bool has_tracks, EncoderOrder order)
    : FileSink(setup, has_tracks),
      order_(std::move(order)),
      device_(setup.device),
      chosen_(order_.choice.open(order_.request, device_, order_.keep_software)) {}

bool EncodingSink::drop_stand_in(const std::string& reason) {
  if (!chosen_.is_stand_in) return false;
  const av::CallScope scope;
  log::info("{}: encoding in software, and not with {}: {}", path().string(), encoder().name(),
            reason);
  chosen_ = order_.choice.open(order_.request, device_, reason);
  return true;
}

void EncodingSink::open() {
  encoder().start(granted_.value_or(memory_demand().least));
  open_output();
}

}  // namespace framepipe::encode
