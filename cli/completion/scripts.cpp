#include "cli/completion/scripts.h"

#include "pipeline/config/names.h"

namespace framepipe::cli {
namespace {

struct Script {
  std::string_view name;  ///< of its shell
  std::string_view text;
};

constexpr Script kScripts[] = {
#include "scripts.inc"
};

}  // namespace

std::vector<std::string_view> shell_names() { return names_of(kScripts); }

std::string_view completion_script(std::string_view shell) {
  return find_named<Script>(kScripts, shell, "shell").text;
}

}  // namespace framepipe::cli
