#include "cli/completion/scripts.h"

#include "framepipe/error.h"
#include "pipeline/config/names.h"

namespace framepipe::cli {
namespace {

struct Script {
  std::string_view shell;
  std::string_view text;
};

constexpr Script kScripts[] = {
#include "scripts.inc"
};

}  // namespace

std::vector<std::string_view> shell_names() {
  std::vector<std::string_view> names;
  for (const Script& script : kScripts) names.push_back(script.shell);
  return names;
}

std::string_view completion_script(std::string_view shell) {
  for (const Script& script : kScripts) {
    if (script.shell == canonical_name(shell)) return script.text;
  }
  throw UsageError(unknown_name("shell", shell, shell_names()));
}

}  // namespace framepipe::cli
