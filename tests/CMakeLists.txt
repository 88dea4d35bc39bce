find_package(GTest REQUIRED)

framepipe_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(framepipe_test_support STATIC ${support_sources})
target_link_libraries(framepipe_test_support PUBLIC framepipe_core GTest::gmock GTest::gtest)

# framepipe_test(NAME LIBRARY...): the current folder as the test program NAME_tests.
function(framepipe_test name)
  framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_executable(${name}_tests ${sources})
  target_compile_options(${name}_tests PRIVATE -O0)  # optimizing takes longer than the tests run
  target_link_libraries(${name}_tests PRIVATE framepipe_test_support GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name}_tests
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

include(GoogleTest)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
