find_package(nlohmann_json REQUIRED)

framepipe_test(cli nlohmann_json::nlohmann_json)
add_dependencies(cli_tests framepipe)
string(COMPARE NOTEQUAL "${FRAMEPIPE_SANITIZE}" "" is_sanitized)
target_compile_definitions(cli_tests PRIVATE
  FRAMEPIPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FRAMEPIPE_SANITIZED=${is_sanitized})
