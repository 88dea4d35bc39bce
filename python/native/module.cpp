#include "python/native/bindings.h"

NB_MODULE(_native, module) {
  using namespace framepipe::python;
  module.attr("version") = std::string(framepipe::version());
  module.attr("default_fps") = framepipe::kDefaultFps;
  bind_messages(module);
  bind_run(module);
  bind_reader(module);
  bind_processor(module);
}
