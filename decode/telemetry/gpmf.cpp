#include "decode/telemetry/gpmf.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/bytes.h"
#include "core/numeric.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::telemetry::gpmf {
namespace {

/// 0 for a type that is no number. Capitals are unsigned.
std::size_t number_bytes(char type) {
  switch (type) {
    case 'b':
    case 'B':
      return 1;
    case 's':
    case 'S':
      return 2;
    case 'l':
    case 'L':
    case 'f':
      return 4;
    case 'j':
    case 'J':
    case 'd':
      return 8;
    default:
      return 0;
  }
}

double to_number(char type, std::string_view bytes) {
  const std::uint64_t bits = big_endian(bytes);
  if (type == 'f') return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == 'd') return std::bit_cast<double>(bits);
  if (type < 'a') return static_cast<double>(bits);
  const std::size_t spare = 64 - 8 * bytes.size();
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

}  // namespace

std::optional<Record> take_record(std::string_view& bytes) {
  constexpr std::size_t kHeaderBytes = 8;
  if (bytes.empty() || bytes.front() == 0) return std::nullopt;  // zeros pad a payload
  const std::string_view key = bytes.substr(0, 4);
  const std::size_t sample_bytes =
      bytes.size() >= kHeaderBytes ? big_endian(bytes.substr(5, 1)) : 0;
  const std::size_t size = sample_bytes > 0 ? sample_bytes * big_endian(bytes.substr(6, 2)) : 0;
  if (bytes.size() < kHeaderBytes + size)
    throw Error(fmt::format("the record '{}' is cut short", text::excerpt(key)));
  const Record record{key, bytes[4], sample_bytes, bytes.substr(kHeaderBytes, size)};
  bytes.remove_prefix(std::min(kHeaderBytes + round_up<std::size_t>(size, 4), bytes.size()));
  return record;
}

std::vector<std::vector<double>> read_samples(const Record& record, std::string_view field_types) {
  const std::string_view types =
      record.type == '?' ? field_types : std::string_view(&record.type, 1);
  std::vector<std::vector<double>> samples;
  for (std::size_t start = 0; start < record.data.size(); start += record.sample_bytes) {
    std::vector<double>& fields = samples.emplace_back();
    for (std::string_view rest = record.data.substr(start, record.sample_bytes); !rest.empty();) {
      const char type = types.empty() ? '\0' : types[fields.size() % types.size()];
      const std::size_t size = number_bytes(type);
      if (size == 0 || size > rest.size())
        throw Error(
            fmt::format("the record '{}' does not match its type", text::excerpt(record.key)));
      fields.push_back(to_number(type, rest.substr(0, size)));
      rest.remove_prefix(size);
    }
  }
  return samples;
}

}  // namespace framepipe::telemetry::gpmf
