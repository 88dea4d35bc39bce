find_package(nlohmann_json REQUIRED)

framepipe_test(cli nlohmann_json::nlohmann_json)
add_dependencies(cli_tests framepipe)
set_property(TARGET cli_tests APPEND PROPERTY COMPILE_DEFINITIONS
  FRAMEPIPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FRAMEPIPE_SANITIZED=$<BOOL:${FRAMEPIPE_SANITIZE}>)
