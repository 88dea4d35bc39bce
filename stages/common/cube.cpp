#include "stages/common/cube.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "core/file.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::stages {
namespace {

constexpr double kMaxCubeValue = 1e6;
constexpr double kMinCubeDomain = 1e-6;

// Black and white in a table that is marked as video range.
constexpr double kVideoBlack = 64.0 / 1023;
constexpr double kVideoSpan = 876.0 / 1023;

class CubeParser {
 public:
  explicit CubeParser(std::string_view name) : name_(name) {}

  Cube parse(std::string_view rest) && {
    while (!rest.empty()) {
      ++line_number_;
      const std::string_view line = text::take_line(rest);
      const std::string_view content = text::trimmed(line.substr(0, line.find('#')));
      if (content.empty()) continue;
      if (std::string_view("0123456789+-.").find(content.front()) != std::string_view::npos) {
        read_color(content);
      } else {
        read_keyword(content);
      }
    }
    if (expected_colors() == 0) fail("the file ends with no LUT_3D_SIZE or LUT_1D_SIZE");
    if (colors() < expected_colors())
      fail(fmt::format("the file ends after {} of its {} entries", colors(), expected_colors()));
    apply_video_ranges();
    return std::move(cube_);
  }

 private:
  [[noreturn]] void fail(const std::string& reason) const {
    throw UsageError(fmt::format("{}:{}: {}", name_, std::max(line_number_, 1), reason));
  }

  std::size_t colors() const { return cube_.curves.colors.size() + cube_.lattice.colors.size(); }

  std::size_t expected_colors() const {
    const std::size_t side = cube_.lattice.size;
    return cube_.curves.size + side * side * side;
  }

  template <std::size_t N>
  std::array<double, N> numbers(std::string_view words) const {
    std::array<double, N> values{};
    std::string_view rest = words;
    std::size_t count = 0;
    for (; count < N; ++count) {
      const std::optional<double> value = text::take_number(rest);
      if (!value || !(rest.empty() || rest.front() == ' ' || rest.front() == '\t')) break;
      if (std::abs(*value) > kMaxCubeValue) fail(fmt::format("{} is too large", *value));
      values[count] = *value;
      rest = text::trimmed(rest);
    }
    if (count == N && rest.empty()) return values;
    const bool has_comma = words.find(',') != std::string_view::npos;
    fail(fmt::format("expected {}, found '{}'{}", text::counted(N, "number"), text::excerpt(words),
                     has_comma ? ": use a decimal point, not a comma, and spaces between" : ""));
  }

  void read_color(std::string_view line) {
    if (expected_colors() == 0) fail("an entry comes before LUT_3D_SIZE or LUT_1D_SIZE");
    if (colors() == expected_colors())
      fail(
          fmt::format("there are more entries than the {} that the size gives", expected_colors()));
    if (colors() == 0) settle_domains();
    const auto rgb = numbers<3>(line);
    CubeTable& table =
        std::ssize(cube_.curves.colors) < cube_.curves.size ? cube_.curves : cube_.lattice;
    table.colors.push_back(
        {{static_cast<float>(rgb[0]), static_cast<float>(rgb[1]), static_cast<float>(rgb[2])}});
  }

  void read_keyword(std::string_view line) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t\""));
    const std::string_view rest = text::trimmed(line.substr(word.size()));
    const std::string keyword = text::lower_case(word);
    if (keyword == "title") return;
    if (colors() > 0) fail(fmt::format("expected 3 numbers, found '{}'", text::excerpt(line)));
    if (!keywords_.insert(keyword).second) fail(fmt::format("{} is given twice", word));

    if (keyword == "lut_1d_size") {
      cube_.curves.size = read_size(word, rest, kMaxCurveSize);
    } else if (keyword == "lut_3d_size") {
      cube_.lattice.size = read_size(word, rest, kMaxLatticeSize);
    } else if (keyword == "domain_min") {
      domain_.domain_min = numbers<3>(rest);
    } else if (keyword == "domain_max") {
      domain_.domain_max = numbers<3>(rest);
    } else if (keyword == "lut_1d_input_range" || keyword == "lut_3d_input_range") {
      const auto range = numbers<2>(rest);
      CubeTable& table = keyword == "lut_1d_input_range" ? cube_.curves : cube_.lattice;
      table.domain_min.fill(range[0]);
      table.domain_max.fill(range[1]);
    } else if (keyword != "lut_in_video_range" && keyword != "lut_out_video_range") {
      fail(fmt::format("'{}' is not a keyword of .cube files; a comment starts with #",
                       text::excerpt(word)));
    }
  }

  int read_size(std::string_view word, std::string_view rest, int max_size) const {
    const double size = numbers<1>(rest)[0];
    if (size < 2 || size > max_size || size != std::floor(size))
      fail(fmt::format("{} is {}; it must be a whole number from 2 to {}", word, size, max_size));
    return static_cast<int>(size);
  }

  CubeTable& first_table() { return cube_.curves.size > 0 ? cube_.curves : cube_.lattice; }

  /// Called at the first entry, which ends the keywords.
  void settle_domains() {
    if (keywords_.contains("domain_min")) first_table().domain_min = domain_.domain_min;
    if (keywords_.contains("domain_max")) first_table().domain_max = domain_.domain_max;
    for (const CubeTable* table : {&cube_.curves, &cube_.lattice}) {
      for (int c = 0; c < 3; ++c) {
        if (table->domain_max[c] - table->domain_min[c] >= kMinCubeDomain) continue;
        fail(fmt::format("the domain above runs from {} to {}; its maximum must be the greater",
                         table->domain_min[c], table->domain_max[c]));
      }
    }
  }

  /// Restates a table that takes or gives video levels for black at 0 and white at 1.
  void apply_video_ranges() {
    const auto expand = [](auto& level) { level = (level - kVideoBlack) / kVideoSpan; };
    if (keywords_.contains("lut_in_video_range")) {
      for (double& level : first_table().domain_min) expand(level);
      for (double& level : first_table().domain_max) expand(level);
    }
    if (keywords_.contains("lut_out_video_range")) {
      for (kernels::LutColor& color :
           (cube_.lattice.size > 0 ? cube_.lattice : cube_.curves).colors)
        std::for_each_n(color.channel, 3, expand);
    }
  }

  std::string_view name_;
  int line_number_ = 0;
  std::set<std::string> keywords_;
  CubeTable domain_;  ///< DOMAIN_MIN and DOMAIN_MAX, which may come before the sizes
  Cube cube_;
};

}  // namespace

Cube parse_cube(std::string_view bytes, std::string_view name) {
  return CubeParser(name).parse(text::normalized(bytes));
}

Cube read_cube(const std::filesystem::path& path) {
  std::string bytes;
  try {
    bytes = read_file(path, kMaxCubeBytes);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return parse_cube(bytes, path.string());
}

}  // namespace framepipe::stages
