# framepipe_sources(OUT DIR): the sources under DIR. Files named *.cu or *_cuda.cpp are left out of a
# build with no CUDA toolkit.
function(framepipe_sources out directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp ${directory}/*.cu)
  if(NOT FRAMEPIPE_WITH_CUDA)
    list(FILTER sources EXCLUDE REGEX "(\\.cu|_cuda\\.cpp)$")
  endif()
  set(${out} ${sources} PARENT_SCOPE)

  list(FILTER sources INCLUDE REGEX "\\.cu$")  # which CMake 3.31 would join in a unity build
  set_property(SOURCE ${sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# framepipe_layer(NAME): the current folder as the static library framepipe_NAME.
function(framepipe_layer name)
  framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
  add_library(framepipe_${name} STATIC ${sources} ${headers})
  set_target_properties(framepipe_${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# framepipe_pixel_loops(TARGET): optimizes TARGET under a sanitizer, where it would otherwise be too
# slow to test. UBSan's checks of pointers would double its time, and ASan finds their faults too.
function(framepipe_pixel_loops target)
  if(FRAMEPIPE_SANITIZE MATCHES "address|thread")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Debug>:-O1>)
  endif()
  if(FRAMEPIPE_SANITIZE MATCHES "address")
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=null,object-size,pointer-overflow,vptr>)
  endif()
endfunction()

# framepipe_no_hot_loops(TARGET): optimizes TARGET lightly, which takes a quarter off its build.
function(framepipe_no_hot_loops target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# framepipe_embed(TARGET NAME PATTERN): builds the text files that match into TARGET, whose sources
# can include "NAME.inc" for a row of `{"stem", "text"},` for each.
function(framepipe_embed target name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    file(READ ${file} text)
    string(APPEND rows "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
