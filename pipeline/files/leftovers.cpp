#include "pipeline/files/leftovers.h"

#include <set>
#include <string>
#include <vector>

#include "core/log.h"
#include "core/text.h"
#include "encode/files/provenance.h"
#include "encode/sinks/earlier_images.h"
#include "encode/sinks/unfinished_feeds.h"
#include "pipeline/files/sidecars.h"

namespace framepipe::pipeline {
namespace {

void remove_level(const Target& level, const SidecarRules& sidecars) {
  if (level.image_path) {
    if (encode::UnfinishedFeeds(level.path).find(level.image_path)) return;
    encode::EarlierImages images(level.path, level.image_path, level.rules);
    images.remove_finished();
    images.sweep([](std::int64_t /*frame_index*/) { return false; });
  } else if (level.rules.remove(level.path) && level.is_video()) {
    sidecars.remove_orphans(level, level.path);
  }
}

/// The output tag does not show that a file was a level: it may be another output, which only
/// happens to end in a number.
void clear_further_levels(const Target& target, const SidecarRules& sidecars,
                          const PathClaims& claims) {
  std::vector<std::string> left;
  for (Target& level : target.possible_levels()) {
    level.rules = target.rules;
    if (!encode::is_taken(level.path) || claims.is_claimed(level.path)) continue;
    if (level.rules.overwrite && encode::is_stamped_in(level.path, level.rules.group))
      remove_level(level, sidecars);
    if (encode::is_taken(level.path)) left.push_back(level.path);
  }
  if (left.empty()) return;
  log::warn("{}: named as the levels of {} are, but not among them; left in place",
            text::join(left), target.rules.group.string());
}

}  // namespace

void clear_leftovers(std::span<const Target> targets,
                     std::span<const std::filesystem::path> locations,
                     const media::Recording& recording, const PathClaims& claims) {
  const SidecarRules sidecars(recording, targets);
  std::set<int> outputs_done;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i];
    if (target.is_video()) sidecars.clear_beside(target, locations[i]);
    if (target.possible_levels && locations[i] == target.path &&
        outputs_done.insert(target.output).second)
      clear_further_levels(target, sidecars, claims);
  }
}

}  // namespace framepipe::pipeline
