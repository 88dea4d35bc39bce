#include "encode/image/xmp_packet.h"

#include <pugixml.hpp>

#include <algorithm>
#include <map>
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

std::string_view local_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  return colon == std::string_view::npos ? name : name.substr(colon + 1);
}

/// The namespaces that one element declares, within those of its ancestors.
class Namespaces {
 public:
  Namespaces(pugi::xml_node element, const Namespaces* outer) : outer_(outer) {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      const std::string_view name = attribute.name();
      if (name == "xmlns") addresses_.emplace("", attribute.value());
      if (name.starts_with("xmlns:")) addresses_.emplace(name.substr(6), attribute.value());
    }
  }

  /// `written` with its namespace's customary prefix, if that is known.
  std::string customary(std::string_view written) const {
    static const std::map<std::string_view, std::string_view> kPrefixes{
        {"http://ns.adobe.com/exif/1.0/", "exif:"},
        {"http://ns.adobe.com/tiff/1.0/", "tiff:"},
        {"http://ns.google.com/photos/1.0/panorama/", "GPano:"},
        {"http://ns.google.com/videos/1.0/spherical/", "GSpherical:"},
        {"http://pix4d.com/camera/1.0/", "Camera:"},
        {"http://www.dji.com/drone-dji/1.0/", "drone-dji:"},
        {"http://www.w3.org/1999/02/22-rdf-syntax-ns#", "rdf:"}};
    const std::size_t colon = written.find(':');
    const auto known =
        kPrefixes.find(address_of(colon == std::string_view::npos ? "" : written.substr(0, colon)));
    if (known == kPrefixes.end()) return std::string(written);
    return std::string(known->second).append(local_name(written));
  }

 private:
  std::string_view address_of(std::string_view prefix) const {
    for (const Namespaces* scope = this; scope != nullptr; scope = scope->outer_) {
      if (const auto found = scope->addresses_.find(prefix); found != scope->addresses_.end())
        return found->second;
    }
    return {};
  }

  const Namespaces* outer_;
  std::map<std::string_view, std::string_view> addresses_;
};

/// pugixml removes an element by recursion, and properties are found by it.
struct DepthCheck : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < 64; }
};

}  // namespace

struct XmpPacket::Document {
  /// Either an attribute of `description` or an element in it.
  struct Property {
    std::string name;  ///< with the customary prefix
    pugi::xml_node description;
    pugi::xml_attribute attribute;
    pugi::xml_node element;

    std::string_view written_name() const { return attribute ? attribute.name() : element.name(); }
    std::string_view value() const {
      return text::trimmed(attribute ? attribute.value() : element.text().get());
    }
  };

  /// Looks for descriptions among the children of `parent`.
  void search(pugi::xml_node parent, const Namespaces& outer) {
    const bool holds_descriptions = outer.customary(parent.name()) == "rdf:RDF";
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() != pugi::node_element) continue;
      const Namespaces scope(child, &outer);
      if (holds_descriptions || scope.customary(child.name()) == "rdf:SphericalVideo") {
        list_properties(child, scope);
      } else {
        search(child, scope);
      }
    }
  }

  /// A description within a property is passed over, as it describes another thing, such as a file
  /// that this one was made from.
  void list_properties(pugi::xml_node description, const Namespaces& outer) {
    if (!first_description) first_description = description;
    for (const pugi::xml_attribute attribute : description.attributes()) {
      if (std::string_view(attribute.name()).find(':') != std::string_view::npos)
        properties.push_back({outer.customary(attribute.name()), description, attribute, {}});
    }
    for (const pugi::xml_node child : description.children()) {
      if (child.type() != pugi::node_element) continue;
      const Namespaces scope(child, &outer);
      std::string name = scope.customary(child.name());
      if (name == "rdf:Description") {
        list_properties(child, scope);
      } else {
        properties.push_back({std::move(name), description, {}, child});
      }
    }
  }

  const Property* find(std::string_view name) const {
    const auto found =
        std::find_if(properties.begin(), properties.end(),
                     [&](const Property& property) { return property.name == name; });
    return found != properties.end() ? &*found : nullptr;
  }

  /// Returns false if no name `matches`.
  template <typename Matches>
  bool remove_if(Matches matches) {
    const auto is_gone = [&](const Property& property) { return matches(property.name); };
    for (Property& property : properties) {
      if (!is_gone(property)) continue;
      property.description.remove_attribute(property.attribute);
      property.description.remove_child(property.element);
    }
    return std::erase_if(properties, is_gone) > 0;
  }

  pugi::xml_document xml;
  pugi::xml_node first_description;
  std::vector<Property> properties;
};

XmpPacket::XmpPacket() : XmpPacket(*parse(kEmptyXmp)) {}
XmpPacket::XmpPacket(std::unique_ptr<Document> document) : document_(std::move(document)) {}
XmpPacket::XmpPacket(XmpPacket&&) noexcept = default;
XmpPacket::~XmpPacket() = default;

std::optional<XmpPacket> XmpPacket::parse(std::string_view text) {
  auto document = std::make_unique<Document>();
  DepthCheck depth_check;
  if (!document->xml.load_buffer(text.data(), text.size(), pugi::parse_full | pugi::parse_ws_pcdata,
                                 pugi::encoding_utf8) ||
      !document->xml.traverse(depth_check)) {
    return std::nullopt;
  }
  document->search(document->xml, Namespaces({}, nullptr));
  return XmpPacket(std::move(document));
}

std::optional<std::string> XmpPacket::find(const char* name) const {
  const Document::Property* property = document_->find(name);
  return property != nullptr ? std::optional(std::string(property->value())) : std::nullopt;
}

std::optional<double> XmpPacket::number(const char* name) const {
  const std::string written = find(name).value_or("");
  std::string_view rest = written;
  const std::optional<double> value = text::take_number(rest);
  return rest.empty() ? value : std::nullopt;
}

void XmpPacket::replace(const char* name, const std::string& value) {
  for (Document::Property& property : document_->properties) {
    if (property.name != name || property.value() == value) continue;
    property.attribute.set_value(value.c_str());
    property.element.text().set(value.c_str());
    is_changed_ = true;
  }
}

void XmpPacket::set_beside(const char* sibling, const char* name, const std::string& value) {
  if (find(name)) return replace(name, value);
  const Document::Property* beside = document_->find(sibling);
  if (beside == nullptr) return;
  std::string written(beside->written_name());
  written.resize(written.size() - local_name(sibling).size());
  written += local_name(name);
  pugi::xml_node description = beside->description;
  pugi::xml_node added = description.append_child(written.c_str());
  // An element may declare its namespace for itself alone.
  for (const pugi::xml_attribute attribute : beside->element.attributes())
    added.append_copy(attribute);
  added.text() = value.c_str();
  document_->properties.push_back({name, description, {}, added});
  is_changed_ = true;
}

bool XmpPacket::remove(const char* name) {
  const bool was_there =
      document_->remove_if([&](std::string_view other) { return other == name; });
  is_changed_ |= was_there;
  return was_there;
}

void XmpPacket::remove_all(std::string_view prefix) {
  is_changed_ |=
      document_->remove_if([&](std::string_view name) { return name.starts_with(prefix); });
}

void XmpPacket::add_namespace(const std::string& prefix, const char* address) {
  document_->first_description.append_attribute(("xmlns:" + prefix).c_str()) = address;
}

void XmpPacket::add_attribute(const char* name, const std::string& value) {
  document_->properties.push_back({name,
                                   document_->first_description,
                                   document_->first_description.append_attribute(name),
                                   {}});
  document_->properties.back().attribute = value.c_str();
  is_changed_ = true;
}

void XmpPacket::add_element(const char* name, const std::string& value) {
  document_->properties.push_back(
      {name, document_->first_description, {}, document_->first_description.append_child(name)});
  document_->properties.back().element.text() = value.c_str();
  is_changed_ = true;
}

std::string XmpPacket::text() const {
  std::ostringstream text;
  document_->xml.save(text, "", pugi::format_raw | pugi::format_no_declaration,
                      pugi::encoding_utf8);
  return text.str();
}

}  // namespace framepipe::encode
