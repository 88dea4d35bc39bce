#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "framepipe/framepipe.h"

/// The module `framepipe._native`. It has the public C++ API under the same names, which the
/// package's Python code makes idiomatic, and what `framepipe-ray` shares with the program.
namespace framepipe::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline nb::dlpack::dtype dtype_of(SampleType type) {
  if (type == SampleType::kF32) return nb::dtype<float>();
  return type == SampleType::kU8 ? nb::dtype<std::uint8_t>() : nb::dtype<std::uint16_t>();
}

/// Lets the library's threads pass text to `callback`, which must outlive the result.
inline std::function<void(std::string_view)> with_gil(const nb::callable& callback) {
  return [&callback](std::string_view text) {
    const nb::gil_scoped_acquire gil;
    callback(nb::str(text.data(), text.size()));
  };
}

void bind_run(nb::module_& module);
void bind_command(nb::module_& module);
void bind_reader(nb::module_& module);
void bind_processor(nb::module_& module);

}  // namespace framepipe::python

namespace nanobind::detail {

/// Converts strings as `os.fsencode` and `os.fsdecode` do. File names need not be UTF-8, and any of
/// our strings may hold one.
template <typename Text>
struct FileSystemCaster {
  NB_TYPE_CASTER(Text, const_name("str"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    PyObject* encoded = nullptr;
    if (PyUnicode_FSConverter(source.ptr(), static_cast<void*>(&encoded)) == 0) {
      PyErr_Clear();
      return false;
    }
    value = steal<bytes>(encoded).c_str();
    return true;
  }

  static handle from_cpp(const Text& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeFSDefault(text.c_str());
  }
};

template <>
struct type_caster<std::string> : FileSystemCaster<std::string> {};

template <>
struct type_caster<std::filesystem::path> : FileSystemCaster<std::filesystem::path> {};

}  // namespace nanobind::detail
