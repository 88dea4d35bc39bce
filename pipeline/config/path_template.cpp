#include "pipeline/config/path_template.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "framepipe/error.h"
#include "pipeline/config/names.h"

namespace framepipe::pipeline {
namespace {

// Both in the order of Placeholder.
constexpr std::array<std::string_view, 5> kPlaceholderNames{"stem", "config", "level", "sigma",
                                                            "frame"};
constexpr std::array kPlaceholderFields{&PlaceholderValues::stem, &PlaceholderValues::config,
                                        &PlaceholderValues::level, &PlaceholderValues::sigma,
                                        &PlaceholderValues::frame};

/// What is in the braces that `text` starts with, if it starts with a letter.
std::string_view braced_word(std::string_view text) {
  const std::size_t end = text.find('}');
  if (!text.starts_with('{') || end == std::string_view::npos) return {};
  const char first = text::lower_case(text.substr(1, 1)).front();
  return first >= 'a' && first <= 'z' ? text.substr(1, end - 1) : std::string_view();
}

}  // namespace

PathTemplate::PathTemplate(std::string_view text) : literals_(1) {
  while (!text.empty()) {
    const std::string_view word = braced_word(text);
    if (word.empty()) {
      literals_.back() += text.front();
      text.remove_prefix(text.starts_with("{{") || text.starts_with("}}") ? 2 : 1);
      continue;
    }
    const auto name =
        std::find(kPlaceholderNames.begin(), kPlaceholderNames.end(), text::lower_case(word));
    if (name == kPlaceholderNames.end()) {
      throw UsageError(unknown_name("placeholder", word, kPlaceholderNames) +
                       "; write {{ and }} for braces in a name");
    }
    placeholders_.push_back(static_cast<Placeholder>(name - kPlaceholderNames.begin()));
    literals_.emplace_back();
    text.remove_prefix(word.size() + 2);
  }
}

std::string PathTemplate::pattern() {
  return R"(^([^{]|\{[^a-zA-Z]|\{()" + text::join(kPlaceholderNames, "|") + R"()\})*$)";
}

bool PathTemplate::has(Placeholder placeholder) const {
  return std::count(placeholders_.begin(), placeholders_.end(), placeholder) > 0;
}

void PathTemplate::append(Placeholder placeholder) {
  const std::string last = literals_.back();
  const std::size_t dot = std::min(last.rfind('.'), last.size());
  literals_.back() = last.substr(0, dot) + "_";
  placeholders_.push_back(placeholder);
  literals_.push_back(last.substr(dot));
}

std::string PathTemplate::expand(const PlaceholderValues& values) const {
  std::string path = literals_.front();
  for (std::size_t i = 0; i < placeholders_.size(); ++i) {
    path += values.*kPlaceholderFields[static_cast<int>(placeholders_[i])];
    path += literals_[i + 1];
  }
  return path;
}

}  // namespace framepipe::pipeline
