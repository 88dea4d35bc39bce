find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The module holds the library itself, so that a wheel needs no other copy and clashes with none.
framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/native)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE framepipe_library)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -w)  # not our code
install(TARGETS _native LIBRARY DESTINATION framepipe COMPONENT python EXCLUDE_FROM_ALL)

# PYTHONPATH=build/python imports the package with no install.
set(package_folder ${CMAKE_CURRENT_BINARY_DIR}/framepipe)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package_folder})
file(MAKE_DIRECTORY ${package_folder})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/framepipe framepipe/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/framepipe/${entry} ${package_folder}/${entry} SYMBOLIC)
endforeach()
