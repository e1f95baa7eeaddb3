cmake_minimum_required(VERSION 3.25)
project(skep_example LANGUAGES CXX)

find_package(skep 0.1 REQUIRED)

add_executable(load_events main.cc)
target_link_libraries(load_events PRIVATE skep::skep)
