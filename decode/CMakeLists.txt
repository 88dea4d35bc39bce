framepipe_layer(decode)
target_link_libraries(framepipe_decode PUBLIC framepipe_media PRIVATE ${CMAKE_DL_LIBS})
