find_program(LAYERS_PYTHON python3 REQUIRED)
add_test(NAME IncludesPointDown
  COMMAND ${LAYERS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py ${PROJECT_SOURCE_DIR})
add_test(NAME LayerCheckCatchesEachFault
  COMMAND ${LAYERS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_check_layers.py)
add_test(NAME NamespacesFollowFolders
  COMMAND ${LAYERS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_namespaces.py ${PROJECT_SOURCE_DIR})
add_test(NAME NamespaceCheckCatchesEachFault
  COMMAND ${LAYERS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_check_namespaces.py)
set_tests_properties(IncludesPointDown LayerCheckCatchesEachFault
  NamespacesFollowFolders NamespaceCheckCatchesEachFault PROPERTIES LABELS layers TIMEOUT 300)
