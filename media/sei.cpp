#include "media/sei.h"

#include "core/bytes.h"

namespace framepipe::media {
namespace {

/// In a unit, this byte follows any two zeros that could otherwise begin a start code.
constexpr char kEscape = 3;

std::string unescaped(std::string_view bytes) {
  std::string plain;
  int zeros = 0;
  for (const char byte : bytes) {
    if (zeros < 2 || byte != kEscape) plain += byte;
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return plain;
}

/// A type or a size is a sum of bytes, of which all but the last are 255.
std::optional<std::size_t> take_sum(std::string_view& bytes) {
  const std::size_t last = bytes.find_first_not_of('\xFF');
  if (last == std::string_view::npos) return std::nullopt;
  const std::size_t sum = 255 * last + byte_at(bytes, last);
  bytes.remove_prefix(last + 1);
  return sum;
}

std::string as_sum(std::size_t value) {
  return std::string(value / 255, '\xFF') + static_cast<char>(value % 255);
}

}  // namespace

std::optional<std::string_view> take_unit(std::string_view& packet, std::size_t length_bytes) {
  std::size_t size = 0;
  if (length_bytes == 0) {
    const std::size_t code = packet.find(kStartCode);
    if (code == std::string_view::npos) return std::nullopt;
    packet.remove_prefix(code + kStartCode.size());
    size = packet.find(kStartCode);
  } else {
    if (packet.size() <= length_bytes) return std::nullopt;
    size = big_endian(packet.substr(0, length_bytes));
    packet.remove_prefix(length_bytes);
  }
  const std::string_view unit = packet.substr(0, size);
  packet.remove_prefix(unit.size());
  return unit;
}

std::vector<SeiMessage> parse_sei(std::string_view escaped) {
  const std::string plain = unescaped(escaped);
  std::string_view rest = plain;
  const std::size_t stop_bit = rest.find_last_not_of('\0');
  if (byte_at(rest, stop_bit) == 0x80) rest = rest.substr(0, stop_bit);

  std::vector<SeiMessage> messages;
  while (true) {
    const std::optional<std::size_t> type = take_sum(rest);
    const std::optional<std::size_t> size = take_sum(rest);
    if (!type || !size || *size > rest.size()) return messages;
    messages.push_back({*type, std::string(rest.substr(0, *size))});
    rest.remove_prefix(*size);
  }
}

std::string serialize(const SeiMessage& message) {
  std::string escaped;
  int zeros = 0;
  for (const char byte :
       as_sum(message.type) + as_sum(message.payload.size()) + message.payload + '\x80') {
    if (zeros == 2 && static_cast<unsigned char>(byte) <= kEscape) {
      escaped += kEscape;
      zeros = 0;
    }
    escaped += byte;
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return escaped;
}

}  // namespace framepipe::media
