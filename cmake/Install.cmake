# Installs the components `program` and `data`. library/ and python/ have their own rules.

install(TARGETS framepipe COMPONENT program)

set(schema_file ${PROJECT_BINARY_DIR}/config.schema.json)
add_custom_command(OUTPUT ${schema_file}
  COMMAND framepipe schema > ${schema_file}.partial
  COMMAND ${CMAKE_COMMAND} -E rename ${schema_file}.partial ${schema_file}
  DEPENDS framepipe
  COMMENT "Writing the config's JSON Schema")
add_custom_target(schema ALL DEPENDS ${schema_file})

set(data_folder ${CMAKE_INSTALL_DATADIR}/framepipe)
install(FILES ${schema_file} DESTINATION ${data_folder} COMPONENT data)
install(DIRECTORY configs/ DESTINATION ${data_folder}/presets COMPONENT data
  FILES_MATCHING PATTERN *.yaml)

install(FILES cli/completion/scripts/bash RENAME framepipe
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT data)
install(FILES cli/completion/scripts/zsh RENAME _framepipe
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions COMPONENT data)
install(FILES cli/completion/scripts/fish RENAME framepipe.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d COMPONENT data)

# Laid out as in the source tree, so that the pages' links hold.
install(FILES README.md LICENSE TYPE DOC COMPONENT data)
install(DIRECTORY docs TYPE DOC COMPONENT data)
