# Finds an nvcc that works, and the code that this machine's GPUs need. These functions only run
# programs, so `cmake -P` can test them.

set(FRAMEPIPE_TOOLKIT_FOLDER /usr/local/cuda CACHE PATH "Where NVIDIA's installer puts the toolkit")
set(framepipe_toolkit_advice
  "Install the CUDA toolkit, 12.0 or later, from https://developer.nvidia.com/cuda-downloads")

# framepipe_find_gpus(OUT): each GPU's compute capability, such as 86. Empty if there is no driver.
function(framepipe_find_gpus out)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE lines RESULT_VARIABLE status ERROR_QUIET)
  set(gpus "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${lines}")
    list(TRANSFORM gpus REPLACE "\\." "")
    list(REMOVE_DUPLICATES gpus)
  endif()
  set(${out} "${gpus}" PARENT_SCOPE)
endfunction()

# framepipe_nvcc_fault(OUT NVCC FLAG...): why that compiler cannot build framepipe, and what to do.
# Empty if it can.
function(framepipe_nvcc_fault out nvcc)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release (([0-9]+)\\.[0-9]+)")
    set(${out} "${nvcc} does not run. ${framepipe_toolkit_advice}" PARENT_SCOPE)
    return()
  elseif(CMAKE_MATCH_2 LESS 12)
    set(${out} "${nvcc} is CUDA ${CMAKE_MATCH_1}, which lacks C++20. ${framepipe_toolkit_advice}" PARENT_SCOPE)
    return()
  endif()

  set(host_compiler "$ENV{CUDAHOSTCXX}")
  if(NOT host_compiler)
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  list(TRANSFORM host_compiler PREPEND -ccbin=)
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_COMPILER_ARG1}")
  set(trial ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/nvcc_trial)
  file(WRITE ${trial}.cu "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n")
  execute_process(COMMAND ${nvcc} ${ARGN} ${flags} ${host_compiler} -std=c++20 ${trial}.cu -o ${trial}
    RESULT_VARIABLE status OUTPUT_VARIABLE messages ERROR_VARIABLE messages)
  set(fault "")
  if(NOT status EQUAL 0)
    string(STRIP "${messages}" messages)
    string(SUBSTRING "${messages}" 0 600 messages)
    string(CONCAT fault "${nvcc} cannot build a trial program:\n  ${messages}\n"
      "Install a newer CUDA toolkit, or a g++ that this one supports, and name that in CUDAHOSTCXX")
  endif()
  set(${out} "${fault}" PARENT_SCOPE)
endfunction()

# framepipe_find_nvcc(NVCC FAULT): the first nvcc that works. If none does, FAULT has the first one's
# fault, and is empty if there is no nvcc at all. A compiler that the user names is the only choice.
function(framepipe_find_nvcc nvcc_out fault_out)
  if(CMAKE_CUDA_COMPILER)
    set(named ${CMAKE_CUDA_COMPILER})
  else()
    separate_arguments(named UNIX_COMMAND "$ENV{CUDACXX}")
  endif()
  set(${nvcc_out} "" PARENT_SCOPE)
  if(named)
    framepipe_nvcc_fault(fault ${named})
    if(NOT fault)
      list(GET named 0 nvcc)
      set(${nvcc_out} ${nvcc} PARENT_SCOPE)
    elseif(CMAKE_CUDA_COMPILER)
      string(APPEND fault ", delete the build folder, which keeps its first compiler")
    endif()
    set(${fault_out} "${fault}" PARENT_SCOPE)
    return()
  endif()

  # A distribution's old nvcc may be on the path, and NVIDIA's installer leaves its own off it.
  set(first_fault "")
  foreach(name nvcc ${FRAMEPIPE_TOOLKIT_FOLDER}/bin/nvcc)
    unset(candidate)
    find_program(candidate ${name} NO_CACHE)
    if(NOT candidate)
      continue()
    endif()
    framepipe_nvcc_fault(fault ${candidate})
    if(NOT fault)
      set(${nvcc_out} ${candidate} PARENT_SCOPE)
      set(first_fault "")
      break()
    elseif(NOT first_fault)
      set(first_fault "${fault}")
    endif()
  endforeach()
  set(${fault_out} "${first_fault}" PARENT_SCOPE)
endfunction()

# framepipe_native_architectures(OUT NVCC GPU...): machine code for each GPU from Turing on. One that
# is newer than the toolkit gets PTX, which its driver compiles.
function(framepipe_native_architectures out nvcc)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  set(architectures "")
  foreach(gpu IN LISTS ARGN)
    if(gpu GREATER_EQUAL 75 AND gpu IN_LIST known)
      list(APPEND architectures ${gpu}-real)
    elseif(gpu GREATER_EQUAL 80)
      list(APPEND architectures 80-virtual)
    endif()
  endforeach()
  set(${out} "${architectures}" PARENT_SCOPE)
endfunction()

# framepipe_choose_cuda(): sets cuda_compiler, and with FRAMEPIPE_NATIVE also cuda_architectures. If
# cuda_compiler is empty, cuda_obstacle says why and what to do, unless the machine has neither an
# nvcc nor a GPU.
function(framepipe_choose_cuda)
  framepipe_find_gpus(gpus)
  framepipe_find_nvcc(cuda_compiler cuda_obstacle)
  set(cuda_architectures "")
  if(gpus AND NOT cuda_compiler AND NOT cuda_obstacle)
    set(cuda_obstacle "this machine has an NVIDIA GPU, but no nvcc. ${framepipe_toolkit_advice}")
  elseif(cuda_compiler AND FRAMEPIPE_NATIVE)
    framepipe_native_architectures(cuda_architectures ${cuda_compiler} ${gpus})
    if(NOT cuda_architectures)
      set(cuda_compiler "")
      set(cuda_obstacle
        "nvidia-smi lists no GPU from Turing (sm_75) on. If this machine has one, install NVIDIA's driver")
    endif()
  endif()
  return(PROPAGATE cuda_compiler cuda_architectures cuda_obstacle)
endfunction()
