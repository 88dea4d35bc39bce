#include "encode/files/syncer.h"

#include <fcntl.h>
#include <unistd.h>

#include <stop_token>

#include "core/stopwatch.h"

namespace framepipe::encode {
namespace {

/// A failure here shows in the file's own writes too, which report it.
void keep_syncing(const std::stop_token& stop, int file, const std::filesystem::path& folder) {
  // Without this, the file's name may be lost with the power.
  const Descriptor entries(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (entries.is_open()) ::fsync(entries.get());
  while (sleep_until(steady_seconds() + 1, stop)) ::fdatasync(file);
  ::fdatasync(file);
}

}  // namespace

Syncer::Syncer(const Descriptor& file, const std::filesystem::path& name)
    : thread_(keep_syncing, file.get(), std::filesystem::absolute(name).parent_path()) {}

}  // namespace framepipe::encode
