cmake_minimum_required(VERSION 3.29)
project(skep VERSION 0.1.0 LANGUAGES CXX)

option(SKEP_BUILD_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})
option(SKEP_BUILD_PYTHON "Build the Python package; needs nanobind" OFF)
option(SKEP_FUZZ "Build the libFuzzer targets; needs Clang" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror=unused-result
                    -fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Each folder depends only on those before it.
foreach(folder base schema storage thrift catalog format commit table write input compact ingest ops sql)
  add_subdirectory(src/skep/${folder})
endforeach()
add_subdirectory(cli)
if(SKEP_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(SKEP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
