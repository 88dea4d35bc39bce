# Finds the CUDA toolkit and sets FRAMEPIPE_WITH_CUDA.

set(FRAMEPIPE_WITH_CUDA OFF)
if(FRAMEPIPE_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(FRAMEPIPE_WITH_CUDA ON)
  endif()
elseif(FRAMEPIPE_CUDA)
  set(FRAMEPIPE_WITH_CUDA ON)
endif()
message(STATUS "framepipe: CUDA back end ${FRAMEPIPE_WITH_CUDA}")

if(FRAMEPIPE_WITH_CUDA)
  # sm_80 code also runs on sm_86 and sm_89; later devices compile the sm_90 PTX on first use.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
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
