#include "python/native/bindings.h"

NB_MODULE(_native, module) {
  using namespace framepipe::python;
  nb::set_leak_warnings(false);  // what a daemon thread holds at exit is no leak
  module.attr("version") = std::string(framepipe::version());
  module.attr("default_fps") = framepipe::kDefaultFps;
  bind_messages(module);
  bind_run(module);
  bind_reader(module);
  bind_processor(module);
}
