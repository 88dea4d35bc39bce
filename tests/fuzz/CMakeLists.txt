# A fuzzer holds only its parser's sources, so the rest of the build needs no instrumentation:
#   build/srt_fuzzer -max_total_time=600 "$(mktemp -d)" tests/fuzz/seeds/srt
option(FRAMEPIPE_BUILD_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
if(NOT FRAMEPIPE_BUILD_FUZZERS)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "FRAMEPIPE_BUILD_FUZZERS needs Clang: set CMAKE_CXX_COMPILER=clang++")
endif()

# framepipe_fuzzer(NAME SOURCE...): NAME_fuzzer.cpp and those sources, named from the project's root.
function(framepipe_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp ${sources})
  target_compile_options(${name}_fuzzer PRIVATE ${flags})
  target_link_options(${name}_fuzzer PRIVATE ${flags})
  target_link_libraries(${name}_fuzzer PRIVATE framepipe_core)
endfunction()

set(shared core/text.cpp decode/telemetry/calendar.cpp decode/telemetry/flight_log.cpp)
framepipe_fuzzer(srt ${shared} decode/telemetry/dji_text.cpp decode/telemetry/srt.cpp)
framepipe_fuzzer(gpmd ${shared} decode/telemetry/gpmf.cpp decode/telemetry/gpmd.cpp)
framepipe_fuzzer(cube core/text.cpp kernels/lut/cube.cpp)
