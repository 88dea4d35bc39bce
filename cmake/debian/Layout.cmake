# CPack runs this on the installed tree, to put files where Debian expects them.

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(docs ${share}/doc/framepipe)

# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

# The system has one copy of each common licence, and a package refers to it.
file(CREATE_LINK ../../common-licenses/Apache-2.0 ${docs}/LICENSE SYMBOLIC)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${docs}
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

# Folders would otherwise keep the builder's umask.
file(GLOB_RECURSE paths LIST_DIRECTORIES true ${CPACK_TEMPORARY_DIRECTORY}/*)
foreach(path IN LISTS paths)
  if(IS_DIRECTORY ${path})
    file(CHMOD ${path} PERMISSIONS
      OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  endif()
endforeach()
