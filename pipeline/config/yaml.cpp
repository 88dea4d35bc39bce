#include "pipeline/config/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>
#include "core/address.h"
#include "core/memory.h"
#include "core/text.h"
#include "framepipe/error.h"
#include "pipeline/config/names.h"

namespace framepipe::pipeline {
namespace {

/// Builds nodes from the parser's events, which lets it stop at a limit before the memory is spent.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::shared_ptr<const Origin> origin)
      : text_(text), origin_(std::move(origin)), root_{.origin = origin_, .line = 1} {}

  ConfigNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(start(ConfigNode::Kind::kNull, mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    ConfigNode node = start(ConfigNode::Kind::kScalar, mark);
    node.text = value;
    const auto at = static_cast<std::size_t>(mark.pos);
    node.follows_digits = at >= 2 && at < text_.size() && text_[at - 1] == ',' &&
                          text::is_digits(text_.substr(at - 2, 1)) && text::is_digits(value);
    add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      start(ConfigNode::Kind::kNull, mark).fail("an alias contains itself");
    charge_tree(found->second, static_cast<int>(open_.size()));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(ConfigNode::Kind::kList, mark), anchor});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(ConfigNode::Kind::kMap, mark), anchor});
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    ConfigNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<ConfigNode> key;  ///< waiting for its value
    std::set<std::string> keys;
    std::vector<ConfigNode> merged;  ///< from `<<`; they yield to the map's own members
  };

  ConfigNode start(ConfigNode::Kind kind, const YAML::Mark& mark) {
    ConfigNode node{.kind = kind, .origin = origin_, .line = mark.line + 1};
    charge(node, static_cast<int>(open_.size()));
    return node;
  }

  void charge(const ConfigNode& node, int depth) {
    if (depth > kMaxConfigDepth) {
      node.fail(fmt::format("nested more than {} deep", kMaxConfigDepth));
    }
    copied_bytes_ += node.key.size() + node.text.size();
    if (++values_ > kMaxConfigValues || copied_bytes_ > 16 * kMaxConfigBytes) {
      node.fail(fmt::format("too large with its aliases expanded (the limit is {} values)",
                            kMaxConfigValues));
    }
  }

  void charge_tree(const ConfigNode& node, int depth) {
    charge(node, depth);
    for (const ConfigNode& item : node.items) charge_tree(item, depth + 1);
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (ConfigNode& member : done.merged) {
      if (done.keys.insert(canonical_name(member.key)).second) {
        done.node.items.push_back(std::move(member));
      }
    }
    add(std::move(done.node), done.anchor);
  }

  void add(ConfigNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      if (node.is(ConfigNode::Kind::kNull)) return;
      if (!root_.is(ConfigNode::Kind::kNull))
        node.fail("a config is one YAML document; this is another");
      root_ = std::move(node);
      return;
    }
    Collection& parent = open_.back();
    if (parent.node.is(ConfigNode::Kind::kList)) {
      parent.node.items.push_back(std::move(node));
    } else if (parent.key) {
      add_member(parent, *std::exchange(parent.key, std::nullopt), std::move(node));
    } else {
      parent.key = std::move(node);
    }
  }

  static void add_member(Collection& map, const ConfigNode& key, ConfigNode value) {
    if (!key.is(ConfigNode::Kind::kScalar)) key.fail("a key must be a name");
    if (key.follows_digits && value.is(ConfigNode::Kind::kNull)) {
      key.fail(fmt::format("',{}' looks like a decimal comma; write a point", key.text));
    }
    if (key.text == "<<" && value.is(ConfigNode::Kind::kMap)) {
      std::move(value.items.begin(), value.items.end(), std::back_inserter(map.merged));
      return;
    }
    if (!map.keys.insert(canonical_name(key.text)).second) {
      key.fail(fmt::format("the key '{}' is repeated", key.text));
    }
    value.key = key.text;
    value.line = key.line;
    map.node.items.push_back(std::move(value));
  }

  std::string_view text_;
  std::shared_ptr<const Origin> origin_;
  ConfigNode root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, ConfigNode> anchored_;
  std::size_t values_ = 0;
  std::size_t copied_bytes_ = 0;
};

/// What is wrong with a line that YAML would misread, or refuse in words that do not help.
std::optional<std::string_view> find_typing_slip(std::string_view line) {
  const std::string_view content = text::trimmed(line);
  if (content.empty() || content.starts_with('#')) return std::nullopt;
  if (line.substr(0, line.find_first_not_of(" \t-")).find('\t') != std::string_view::npos) {
    return "this line is indented with a tab; YAML needs spaces";
  }
  if (content.starts_with("```")) return "this line is Markdown's, not YAML's; remove it";
  const std::size_t colon = content.find(": ");
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view value = text::trimmed(content.substr(colon + 1));
  if (value.starts_with("\u201C") || value.starts_with("\u2018")) {
    return "these quotation marks are curly; YAML needs straight ones";
  }
  if (value.starts_with('{') && text::lower_case(content.substr(0, colon)).ends_with("path")) {
    return "a path that starts with a placeholder needs quotation marks around it";
  }
  return std::nullopt;
}

}  // namespace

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
  throw UsageError(without_address_secrets(fmt::format("{}: {}", place(), message)));
}

ConfigNode parse_yaml(std::string_view bytes, Origin origin) {
  if (bytes.size() > kMaxConfigBytes) {
    throw UsageError(fmt::format("{}: a config is YAML text of at most {}", origin.name,
                                 describe_bytes(kMaxConfigBytes)));
  }
  const std::string decoded = text::normalized(bytes);
  if (decoded.find('\0') != std::string::npos) {
    throw UsageError(origin.name + ": a config is YAML text, and this is not text");
  }

  ConfigNode here{.origin = std::make_shared<const Origin>(std::move(origin))};
  std::string yaml;
  for (const std::string_view line : text::split(decoded, '\n')) {
    ++here.line;
    if (const auto slip = find_typing_slip(line)) here.fail(*slip);
    if (!text::trimmed(line).empty()) yaml += line;  // a tab on a blank line is no slip
    yaml += '\n';
  }

  std::istringstream stream(yaml);
  TreeBuilder builder(yaml, here.origin);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    here.line = std::clamp(error.mark.line + 1, 1, here.line);
    here.fail("not valid YAML: " + error.msg);
  }
  return builder.take_root();
}

}  // namespace framepipe::pipeline
