#pragma once

#include <string>

namespace framepipe::pipeline {

/// A JSON Schema (draft 7) for configs, made from the parameter tables. It knows each name in its
/// canonical spelling, and leaves rules that span several values to `parse_config`.
std::string config_schema();

}  // namespace framepipe::pipeline
