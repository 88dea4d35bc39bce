#include "encode/notices.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.h"
#include "core/text.h"

namespace framepipe::encode {

void Notices::hold() {
  const std::scoped_lock lock(mutex_);
  is_held_ = true;
}

void Notices::release() {
  const std::scoped_lock lock(mutex_);
  is_held_ = false;
  log_new_ones();
}

void Notices::add(log::Level level, const std::filesystem::path& output, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::find_if(notices_.begin(), notices_.end(), [&](const Notice& notice) {
    return notice.level == level && notice.text == text;
  });
  if (known == notices_.end()) {
    notices_.push_back({level, text, {output}});
  } else if (std::count(known->outputs.begin(), known->outputs.end(), output.native()) == 0) {
    known->outputs.push_back(output);
  }
  if (!is_held_) log_new_ones();
}

void Notices::log_new_ones() {
  for (; logged_ < notices_.size(); ++logged_) {
    const auto& [level, text, outputs] = notices_[logged_];
    const std::string names = outputs.size() > 2
                                  ? fmt::format("{} and {} more", outputs[0], outputs.size() - 1)
                                  : text::join(outputs, " and ");
    log::write(level, fmt::format("{}: {}", names, text));
  }
}

}  // namespace framepipe::encode
