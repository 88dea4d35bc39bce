# The system's Python comes first, since that is the one that a distribution's jsonschema serves.
find_program(JSONSCHEMA_PYTHON python3 HINTS /usr/bin)
if(JSONSCHEMA_PYTHON)
  add_test(NAME SchemaAgreesWithCheck
    COMMAND ${JSONSCHEMA_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_schema.py $<TARGET_FILE:framepipe>)
  set_tests_properties(SchemaAgreesWithCheck PROPERTIES LABELS schema SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
