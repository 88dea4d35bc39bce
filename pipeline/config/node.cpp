#include "pipeline/config/node.h"

#include <fmt/core.h>

#include <utility>

#include "core/error.h"
#include "pipeline/wording.h"

namespace framepipe {

const Node* Node::find(std::string_view name) const {
  if (!is(Kind::kMap)) return nullptr;
  for (const Node& member : items) {
    if (canonical_name(member.key) == name) return &member;
  }
  return nullptr;
}

Node* Node::find(std::string_view name) {
  return const_cast<Node*>(std::as_const(*this).find(name));
}

std::string Node::place() const {
  return origin->has_lines ? fmt::format("{}:{}", origin->name, line) : origin->name;
}

void Node::fail(std::string_view message) const {
  throw UsageError(fmt::format("{}: {}", place(), message));
}

}  // namespace framepipe
