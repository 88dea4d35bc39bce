#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace framepipe::encode {

/// An XMP packet's simple properties, whether they are attributes or elements. They are named by
/// their customary prefixes, as in `tiff:Orientation`. A known namespace is found under any prefix,
/// and a customary prefix counts with an unknown address, since makers vary those.
class XmpPacket {
 public:
  /// A packet with no properties.
  XmpPacket();
  XmpPacket(XmpPacket&&) noexcept;
  ~XmpPacket();

  /// Empty if `text` is not well-formed XML.
  static std::optional<XmpPacket> parse(std::string_view text);

  std::optional<std::string> find(const char* name) const;
  std::optional<double> number(const char* name) const;

  /// Changes the property, if the packet has it.
  void replace(const char* name, const std::string& value);

  /// Changes the property, or adds it where `sibling`, which is of its namespace, is.
  void set_beside(const char* sibling, const char* name, const std::string& value);

  /// Returns false if there was no such property.
  bool remove(const char* name);

  /// Removes every property whose name starts with `prefix`.
  void remove_all(std::string_view prefix);

  // These add to a new packet. Some readers look for a property in only one of the two forms.
  void add_namespace(const std::string& prefix, const char* address);
  void add_attribute(const char* name, const std::string& value);
  void add_element(const char* name, const std::string& value);

  /// True once a property has been added, removed or given another value.
  bool is_changed() const { return is_changed_; }

  std::string text() const;

 private:
  struct Document;

  explicit XmpPacket(std::unique_ptr<Document> document);

  std::unique_ptr<Document> document_;
  bool is_changed_ = false;
};

}  // namespace framepipe::encode
