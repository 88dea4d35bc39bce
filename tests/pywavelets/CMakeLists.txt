# The system's Python comes first, since that is the one that a distribution's PyWavelets serves.
find_program(PYWAVELETS_PYTHON python3 HINTS /usr/bin)
if(PYWAVELETS_PYTHON)
  add_test(NAME BesidePyWavelets
    COMMAND ${PYWAVELETS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_dwt.py
            ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/framepipe)
  set_tests_properties(BesidePyWavelets PROPERTIES LABELS pywavelets SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
