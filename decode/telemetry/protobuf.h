#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace framepipe::decode::telemetry {

/// A field of a protobuf message, found by numbers with no schema. One that is missing, or of
/// another type than is asked for, is empty, and so is all below it.
class Protobuf {
 public:
  explicit Protobuf(std::string_view message) : value_(message), type_(Type::kBytes) {}

  /// The first field of that number, in as much of this message as is well formed.
  Protobuf operator[](int field) const;

  /// Text, or the bytes of a message.
  std::optional<std::string_view> bytes() const;
  std::optional<std::int64_t> integer() const;
  std::optional<float> as_float() const;
  std::optional<double> as_double() const;

  /// Of two packed integers, the first over the second.
  std::optional<double> ratio() const;

 private:
  enum class Type : std::uint8_t { kMissing, kInteger, kFloat, kDouble, kBytes };

  Protobuf() = default;

  std::string_view value_;
  std::int64_t integer_ = 0;
  double real_ = 0;
  Type type_ = Type::kMissing;
};

}  // namespace framepipe::decode::telemetry
