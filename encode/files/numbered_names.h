#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace framepipe::encode {

/// The paths that a template gives for different numbers, such as those of frames.
class NumberedNames {
 public:
  /// The numbers to make the two paths with. Each has six digits however it is formatted.
  static constexpr std::int64_t kOne = 111'111;
  static constexpr std::int64_t kTwo = 222'222;

  NumberedNames(std::string_view one, std::string_view two);

  /// What comes before the number's first place.
  const std::string& start() const { return start_; }

  /// The whole number in a path, of which `rest` is what follows the start.
  std::optional<std::int64_t> integer_in(std::string_view rest) const;

  /// Gives what follows the start in each name on disk that has it, in any letter case. The number
  /// may be in a folder's name, so this lists the folder in which it first occurs.
  void for_each_on_disk(const std::function<void(std::string_view rest)>& visit) const;

 private:
  std::string start_;
  std::size_t digits_after_;  ///< the template's own, which follow the number
};

}  // namespace framepipe::encode
