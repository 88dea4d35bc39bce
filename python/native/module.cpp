// The module's entry point, and how the library's errors and log lines reach Python.

#include <nanobind/stl/pair.h>

#include <memory>
#include <mutex>
#include <utility>

#include "python/native/bindings.h"

namespace framepipe::python {
namespace {

/// Log lines wait here for a Python thread to fetch them. A reader's threads log between calls too,
/// when they could not safely take the GIL: its holder may be waiting for them, or exiting.
class Mailbox {
 public:
  using Messages = std::vector<std::pair<log::Level, std::string>>;

  void post(log::Level level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    messages_.emplace_back(level, message);
  }

  Messages take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(messages_, {});
  }

 private:
  std::mutex mutex_;
  Messages messages_;
};

void set_python_error(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("framepipe._errors").attr(type).ptr(),
                  nb::cast(std::string(error.what())).ptr());
}

void translate_error(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    set_python_error("UsageError", error);
  } catch (const OutOfMemory& error) {
    set_python_error("OutOfMemoryError", error);
  } catch (const Error& error) {
    set_python_error("Error", error);
  }
}

void bind_messages(nb::module_& module) {
  nb::register_exception_translator(translate_error);

  nb::enum_<log::Level>(module, "Level")
      .value("DEBUG", log::Level::kDebug)
      .value("INFO", log::Level::kInfo)
      .value("WARNING", log::Level::kWarning)
      .value("ERROR", log::Level::kError);
  const auto mailbox = std::make_shared<Mailbox>();
  log::set_writer(
      [mailbox](log::Level level, std::string_view message) { mailbox->post(level, message); });
  module.def("take_messages", [mailbox] { return mailbox->take(); });
  module.def("set_level", log::set_level);
}

void bind_module(nb::module_& module) {
  nb::set_leak_warnings(false);  // what a daemon thread holds at exit is no leak
  module.attr("version") = std::string(version());
  module.attr("default_fps") = kDefaultFps;
  bind_messages(module);
  bind_run(module);
  bind_command(module);
  bind_reader(module);
  bind_processor(module);
}

}  // namespace
}  // namespace framepipe::python

NB_MODULE(_native, module) { framepipe::python::bind_module(module); }
