cmake_minimum_required(VERSION 3.25)
project(framepipe_example LANGUAGES CXX)

find_package(framepipe 0.1 REQUIRED)

add_executable(example example.cpp)
target_link_libraries(example PRIVATE framepipe::framepipe)
