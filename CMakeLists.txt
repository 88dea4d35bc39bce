cmake_minimum_required(VERSION 3.25)
project(framepipe
  VERSION 0.1.0
  DESCRIPTION "A GPU pipeline for drone video"
  LANGUAGES C CXX)

option(FRAMEPIPE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FRAMEPIPE_BUILD_BENCH "Build the benchmarks" OFF)
option(FRAMEPIPE_BUILD_PYTHON "Build the Python module (needs nanobind)" OFF)
option(FRAMEPIPE_OWN_ENCODERS "Build framepipe's own H.264 and HEVC encoders, which patents may cover" ON)
option(FRAMEPIPE_NATIVE "Build only what this machine's GPUs need, or with none its CPU" OFF)
option(FRAMEPIPE_WERROR "Treat compiler warnings as errors" OFF)
set(FRAMEPIPE_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(FRAMEPIPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(SKBUILD)  # a wheel carries the program as its `framepipe` command
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
endif()
include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)
include(cmake/Libraries.cmake)

add_subdirectory(core)
add_subdirectory(media)
add_subdirectory(decode)
add_subdirectory(encode)
add_subdirectory(kernels)
add_subdirectory(stages)
add_subdirectory(pipeline)
add_subdirectory(cli)
add_subdirectory(library)
if(FRAMEPIPE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(FRAMEPIPE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FRAMEPIPE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
