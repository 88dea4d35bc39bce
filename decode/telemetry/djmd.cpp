#include "decode/telemetry/djmd.h"

#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>

#include <utility>

namespace framepipe::decode::telemetry {
namespace {

/// Fields 1 and 2 as they are written, from as much of the sample as is well formed.
std::array<std::string, 2> header_fields(std::string_view sample) {
  std::array<std::string, 2> fields;
  try {
    for (protozero::pbf_reader message(sample.data(), sample.size()); message.next();) {
      const std::size_t field = message.tag() - 1;
      message.skip();
      const std::size_t size = sample.size() - message.length();
      if (field < fields.size()) fields[field] += sample.substr(0, size);
      sample.remove_prefix(size);
    }
  } catch (const protozero::exception&) {
    return fields;
  }
  return fields;
}

}  // namespace

void DjmdHeaders::remember(std::string_view sample) {
  std::array<std::string, 2> found = header_fields(sample);
  for (std::size_t field = 0; field < found.size(); ++field)
    if (!found[field].empty()) fields_[field] = std::move(found[field]);
}

std::string DjmdHeaders::missing_from(std::string_view sample) const {
  const std::array<std::string, 2> found = header_fields(sample);
  std::string missing;
  for (std::size_t field = 0; field < found.size(); ++field)
    if (found[field].empty()) missing += fields_[field];
  return missing;
}

std::string_view model_in_djmd(std::string_view sample) {
  try {
    for (const protozero::pbf_tag_type field : {1, 1, 10}) {
      protozero::pbf_reader message(sample.data(), sample.size());
      if (!message.next(field, protozero::pbf_wire_type::length_delimited)) return {};
      const protozero::data_view inner = message.get_view();
      sample = {inner.data(), inner.size()};
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return sample;
}

}  // namespace framepipe::decode::telemetry
