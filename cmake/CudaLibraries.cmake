# Finds NVIDIA's optional libraries, in the toolkit or under FRAMEPIPE_CUDA_LIBRARIES.
#
#   FRAMEPIPE_WITH_NVJPEG, FRAMEPIPE_NVJPEG_INCLUDE_DIR, FRAMEPIPE_NVJPEG_LIBRARY
#   framepipe::npp   for the benchmarks, if NPP is found
include_guard(GLOBAL)

set(FRAMEPIPE_CUDA_LIBRARIES "" CACHE PATH
  "A prefix, such as a conda environment, with the nvJPEG and NPP that the toolkit lacks")
set(FRAMEPIPE_WITH_NVJPEG OFF CACHE INTERNAL "")
if(NOT FRAMEPIPE_WITH_CUDA)
  return()
endif()

set(include_hints ${CUDAToolkit_INCLUDE_DIRS})
set(library_hints ${CUDAToolkit_LIBRARY_DIR})
if(FRAMEPIPE_CUDA_LIBRARIES)
  file(GLOB target_prefixes ${FRAMEPIPE_CUDA_LIBRARIES}/targets/*)
  # The prefix's own lib/ comes last: conda keeps its C++ runtime there, which must not shadow ours.
  foreach(prefix IN LISTS target_prefixes FRAMEPIPE_CUDA_LIBRARIES)
    list(APPEND include_hints ${prefix}/include)
    list(APPEND library_hints ${prefix}/lib)
  endforeach()
endif()

find_path(FRAMEPIPE_NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${include_hints})
find_library(FRAMEPIPE_NVJPEG_LIBRARY nvjpeg HINTS ${library_hints})
if(FRAMEPIPE_NVJPEG_INCLUDE_DIR)
  set(FRAMEPIPE_WITH_NVJPEG ON CACHE INTERNAL "")
endif()
message(STATUS "framepipe: nvJPEG ${FRAMEPIPE_WITH_NVJPEG}")

find_path(FRAMEPIPE_NPP_INCLUDE_DIR npp.h HINTS ${include_hints})
set(npp_libraries "")
foreach(name nppif nppicc nppidei nppial nppist nppc)
  find_library(FRAMEPIPE_${name}_LIBRARY ${name} HINTS ${library_hints})
  list(APPEND npp_libraries ${FRAMEPIPE_${name}_LIBRARY})
endforeach()
if(FRAMEPIPE_NPP_INCLUDE_DIR AND NOT npp_libraries MATCHES "NOTFOUND")
  add_library(framepipe::npp INTERFACE IMPORTED GLOBAL)
  target_include_directories(framepipe::npp INTERFACE
    ${CUDAToolkit_INCLUDE_DIRS} ${FRAMEPIPE_NPP_INCLUDE_DIR})
  target_link_libraries(framepipe::npp INTERFACE ${npp_libraries})
endif()
