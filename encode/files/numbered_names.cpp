#include "encode/files/numbered_names.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <system_error>

#include "core/bytes.h"
#include "core/text.h"

namespace framepipe::encode {
namespace {

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

}  // namespace

NumberedNames::NumberedNames(std::string_view one, std::string_view two)
    : start_(one.begin(), std::mismatch(one.begin(), one.end(), two.begin(), two.end()).first),
      digits_after_(leading_digits(part_of(one, start_.size() + std::to_string(kOne).size()))) {}

std::optional<std::int64_t> NumberedNames::integer_in(std::string_view rest) const {
  const std::size_t digits = leading_digits(rest);
  if (digits <= digits_after_) return std::nullopt;
  rest = rest.substr(0, digits - digits_after_);
  std::int64_t number = 0;
  if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

void NumberedNames::for_each_on_disk(const std::function<void(std::string_view)>& visit) const {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(start_).parent_path();
  const std::string prefix = text::lower_case(fs::path(start_).filename().native());
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string name = text::lower_case(entry->path().filename().native());
    if (name.starts_with(prefix)) visit(std::string_view(name).substr(prefix.size()));
  }
}

}  // namespace framepipe::encode
