add_test(NAME ToolkitFaultsGiveACpuBuildAndAdvice
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-toolkits ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR})
set_tests_properties(ToolkitFaultsGiveACpuBuildAndAdvice PROPERTIES LABELS toolkit TIMEOUT 300)
