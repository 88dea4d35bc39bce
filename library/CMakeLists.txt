include(CMakePackageConfigHelpers)

# The Python module and the tests link these objects themselves.
framepipe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(framepipe_library OBJECT ${sources})
target_link_libraries(framepipe_library PUBLIC framepipe_pipeline)

add_library(framepipe_shared SHARED)
add_library(framepipe::framepipe ALIAS framepipe_shared)
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/framepipe/*.h)
target_sources(framepipe_shared PUBLIC
  FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${public_headers})
target_compile_features(framepipe_shared PUBLIC cxx_std_20)
target_link_libraries(framepipe_shared PRIVATE framepipe_library)
target_link_options(framepipe_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-z,nodelete)  # FFmpeg keeps a pointer to our log callback
# A minor release may add fields to the public structures, so programs must be rebuilt for it.
set_target_properties(framepipe_shared PROPERTIES
  OUTPUT_NAME framepipe
  EXPORT_NAME framepipe
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/framepipe)
install(TARGETS framepipe_shared EXPORT framepipe
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  FILE_SET HEADERS COMPONENT development)
install(EXPORT framepipe NAMESPACE framepipe:: FILE framepipeConfig.cmake
  DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(framepipeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/framepipeConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT development)
