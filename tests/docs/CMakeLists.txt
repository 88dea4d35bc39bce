add_executable(reference_page reference_page.cpp)
target_compile_options(reference_page PRIVATE -O0)
target_link_libraries(reference_page PRIVATE framepipe_pipeline)

add_test(NAME ReferencePageIsCurrent
  COMMAND sh -c [["$0" | diff -u "$1" - || { echo "The page is stale. Run: $0 > $1"; false; }]]
          $<TARGET_FILE:reference_page> ${PROJECT_SOURCE_DIR}/docs/reference.md)
set_tests_properties(ReferencePageIsCurrent PROPERTIES LABELS docs)
