#include "encode/image/xmp_packet.h"

#include <pugixml.hpp>

#include <sstream>
#include <utility>
#include <vector>

#include "core/text.h"

namespace framepipe::encode {
namespace {

constexpr std::string_view kEmptyXmp =
    "<?xpacket begin='\xEF\xBB\xBF' id='W5M0MpCehiHzreSzNTczkc9d'?>"
    "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
    "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
    "<rdf:Description rdf:about=''/></rdf:RDF></x:xmpmeta><?xpacket end='w'?>";

/// Finds the elements that hold properties. Those within a property describe another thing, such as
/// a file that this one was made from.
struct DescriptionFinder : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    constexpr int kMostDepth = 64;  // pugixml removes an element by recursion
    const bool is_description = std::string_view(node.parent().name()) == "rdf:RDF" ||
                                std::string_view(node.name()) == "rdf:SphericalVideo";
    if (is_description && node.type() == pugi::node_element && depth() <= 2) found.push_back(node);
    return depth() < kMostDepth;
  }

  std::vector<pugi::xml_node> found;
};

}  // namespace

struct XmpPacket::Document {
  pugi::xml_document xml;
  std::vector<pugi::xml_node> descriptions;
};

XmpPacket::XmpPacket() : XmpPacket(*parse(kEmptyXmp)) {}
XmpPacket::XmpPacket(std::unique_ptr<Document> document) : document_(std::move(document)) {}
XmpPacket::XmpPacket(XmpPacket&&) noexcept = default;
XmpPacket::~XmpPacket() = default;

std::optional<XmpPacket> XmpPacket::parse(std::string_view text) {
  auto document = std::make_unique<Document>();
  DescriptionFinder finder;
  if (!document->xml.load_buffer(text.data(), text.size(), pugi::parse_full | pugi::parse_ws_pcdata,
                                 pugi::encoding_utf8) ||
      !document->xml.traverse(finder)) {
    return std::nullopt;
  }
  // A description within another would be left dangling when a property is removed.
  for (const pugi::xml_node node : finder.found) {
    if (document->descriptions.empty() || node.parent() == document->descriptions[0].parent())
      document->descriptions.push_back(node);
  }
  return XmpPacket(std::move(document));
}

std::optional<std::string> XmpPacket::find(const char* name) const {
  for (const pugi::xml_node description : document_->descriptions) {
    if (const pugi::xml_attribute attribute = description.attribute(name))
      return std::string(text::trimmed(attribute.value()));
    if (const pugi::xml_node element = description.child(name))
      return std::string(text::trimmed(element.text().get()));
  }
  return std::nullopt;
}

std::optional<double> XmpPacket::number(const char* name) const {
  const std::string written = find(name).value_or("");
  std::string_view rest = written;
  const std::optional<double> value = text::take_number(rest);
  return rest.empty() ? value : std::nullopt;
}

void XmpPacket::replace(const char* name, const std::string& value) {
  if (find(name).value_or(value) == value) return;
  for (const pugi::xml_node description : document_->descriptions) {
    description.attribute(name).set_value(value.c_str());
    description.child(name).text().set(value.c_str());
  }
  is_changed_ = true;
}

void XmpPacket::set_beside(const char* sibling, const char* name, const std::string& value) {
  if (find(name)) return replace(name, value);
  for (pugi::xml_node description : document_->descriptions) {
    const pugi::xml_node element = description.child(sibling);
    if (!element && !description.attribute(sibling)) continue;
    pugi::xml_node added = description.append_child(name);
    // An element may declare its namespace for itself alone.
    for (const pugi::xml_attribute attribute : element.attributes()) added.append_copy(attribute);
    added.text() = value.c_str();
    is_changed_ = true;
    return;
  }
}

bool XmpPacket::remove(const char* name) {
  bool was_there = false;
  for (pugi::xml_node description : document_->descriptions) {
    while (description.remove_attribute(name) || description.remove_child(name)) was_there = true;
  }
  is_changed_ |= was_there;
  return was_there;
}

void XmpPacket::remove_all(std::string_view prefix) {
  for (pugi::xml_node description : document_->descriptions) {
    for (pugi::xml_attribute next = description.first_attribute(); next;) {
      const pugi::xml_attribute attribute = std::exchange(next, next.next_attribute());
      if (std::string_view(attribute.name()).starts_with(prefix))
        is_changed_ |= description.remove_attribute(attribute);
    }
    for (pugi::xml_node next = description.first_child(); next;) {
      const pugi::xml_node element = std::exchange(next, next.next_sibling());
      if (std::string_view(element.name()).starts_with(prefix))
        is_changed_ |= description.remove_child(element);
    }
  }
}

void XmpPacket::add_namespace(const std::string& prefix, const char* address) {
  document_->descriptions.at(0).append_attribute(("xmlns:" + prefix).c_str()) = address;
}

void XmpPacket::add_attribute(const char* name, const std::string& value) {
  document_->descriptions.at(0).append_attribute(name) = value.c_str();
  is_changed_ = true;
}

void XmpPacket::add_element(const char* name, const std::string& value) {
  document_->descriptions.at(0).append_child(name).text() = value.c_str();
  is_changed_ = true;
}

std::string XmpPacket::text() const {
  std::ostringstream text;
  document_->xml.save(text, "", pugi::format_raw | pugi::format_no_declaration,
                      pugi::encoding_utf8);
  return text.str();
}

}  // namespace framepipe::encode
