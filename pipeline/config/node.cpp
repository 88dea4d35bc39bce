#include "pipeline/config/node.h"

#include <fmt/core.h>

#include <utility>

#include "framepipe/error.h"
#include "pipeline/config/names.h"

namespace framepipe {

ConfigNode ConfigNode::scalar(std::string text, std::string source) {
  Origin origin{.name = std::move(source), .has_lines = false};
  return {.kind = Kind::kScalar,
          .text = std::move(text),
          .origin = std::make_shared<const Origin>(std::move(origin))};
}

const ConfigNode* ConfigNode::find(std::string_view name) const {
  if (!is(Kind::kMap)) return nullptr;
  for (const ConfigNode& member : items) {
    if (canonical_name(member.key) == name) return &member;
  }
  return nullptr;
}

ConfigNode* ConfigNode::find(std::string_view name) {
  return const_cast<ConfigNode*>(std::as_const(*this).find(name));
}

std::string ConfigNode::place() const {
  return origin->has_lines ? fmt::format("{}:{}", origin->name, line) : origin->name;
}

void ConfigNode::fail(std::string_view message) const {
  throw UsageError(fmt::format("{}: {}", place(), message));
}

}  // namespace framepipe
