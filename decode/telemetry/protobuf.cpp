#include "decode/telemetry/protobuf.h"

#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>

namespace framepipe::decode::telemetry {

Protobuf Protobuf::operator[](int field) const {
  Protobuf found;
  if (type_ != Type::kBytes || field <= 0) return found;
  try {
    protozero::pbf_reader message(value_.data(), value_.size());
    if (!message.next(field)) return found;
    if (message.wire_type() == protozero::pbf_wire_type::varint) {
      found.integer_ = message.get_int64();
      found.type_ = Type::kInteger;
    } else if (message.wire_type() == protozero::pbf_wire_type::fixed32) {
      found.real_ = message.get_float();
      found.type_ = Type::kFloat;
    } else if (message.wire_type() == protozero::pbf_wire_type::fixed64) {
      found.real_ = message.get_double();
      found.type_ = Type::kDouble;
    } else {
      const protozero::data_view view = message.get_view();
      found = Protobuf({view.data(), view.size()});
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return found;
}

std::optional<std::string_view> Protobuf::bytes() const {
  return type_ == Type::kBytes ? std::optional(value_) : std::nullopt;
}

std::optional<std::int64_t> Protobuf::integer() const {
  return type_ == Type::kInteger ? std::optional(integer_) : std::nullopt;
}

std::optional<float> Protobuf::as_float() const {
  return type_ == Type::kFloat ? std::optional<float>(real_) : std::nullopt;
}

std::optional<double> Protobuf::as_double() const {
  return type_ == Type::kDouble ? std::optional(real_) : std::nullopt;
}

std::optional<double> Protobuf::ratio() const {
  if (value_.empty()) return std::nullopt;
  try {
    const char* next = value_.data();
    const char* end = next + value_.size();
    const auto numerator = static_cast<double>(protozero::decode_varint(&next, end));
    const auto denominator = static_cast<double>(protozero::decode_varint(&next, end));
    return denominator > 0 ? std::optional(numerator / denominator) : std::nullopt;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

}  // namespace framepipe::decode::telemetry
