# Sets FRAMEPIPE_WITH_CUDA, and enables the language. If a GPU or a toolkit goes unused, the reason
# is in a warning, and in no-cuda.txt for scripts to repeat once the build's lines have passed.
include(${CMAKE_CURRENT_LIST_DIR}/CudaToolkit.cmake)

set(FRAMEPIPE_WITH_CUDA OFF)
file(REMOVE ${PROJECT_BINARY_DIR}/no-cuda.txt)
if(FRAMEPIPE_CUDA)
  framepipe_choose_cuda()
  if(cuda_compiler)
    set(FRAMEPIPE_WITH_CUDA ON)
  elseif(NOT FRAMEPIPE_CUDA STREQUAL "AUTO")
    if(NOT cuda_obstacle)
      set(cuda_obstacle "there is no nvcc. ${framepipe_toolkit_advice}")
    endif()
    message(FATAL_ERROR "FRAMEPIPE_CUDA is on, but ${cuda_obstacle}")
  elseif(cuda_obstacle)
    set(notice "This build runs on the CPU alone: ${cuda_obstacle}, and then build again.")
    message(WARNING "${notice}")
    file(WRITE ${PROJECT_BINARY_DIR}/no-cuda.txt "${notice}\n")
  endif()
endif()
message(STATUS "framepipe: CUDA back end ${FRAMEPIPE_WITH_CUDA}")

# Our own encoders take a quarter of the build, and only a GPU with no NVENC needs them.
if(FRAMEPIPE_NATIVE AND "${cuda_architectures}" MATCHES "^((75|86|89|120)-real;?)*$")
  set(FRAMEPIPE_OWN_ENCODERS OFF)
endif()

if(FRAMEPIPE_WITH_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
    set(CMAKE_CUDA_COMPILER ${cuda_compiler} CACHE FILEPATH "CUDA compiler" FORCE)
  endif()
  # sm_80 code also runs on sm_86 and sm_89. Jetson Orin compiles the sm_80 PTX on first use, and
  # devices after sm_90 compile that one's.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-real;80;90" CACHE STRING "CUDA architectures")
  endif()
  if(NOT CMAKE_CUDA_COMPILER)  # An earlier search's NOTFOUND would hide CUDACXX.
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  enable_language(CUDA)
  if(cuda_architectures)  # which stay out of the cache, and so end with FRAMEPIPE_NATIVE
    set(CMAKE_CUDA_ARCHITECTURES ${cuda_architectures})
  endif()
  find_package(CUDAToolkit 12 REQUIRED)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which does not know nvcc's flag for C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # so that the program starts with no driver
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
endif()
