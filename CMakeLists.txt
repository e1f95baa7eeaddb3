cmake_minimum_required(VERSION 3.29)
project(skep VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 15)
  message(FATAL_ERROR
    "skep needs GCC 15 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Build in a conda environment made from environment.yml; see docs/install.md.")
endif()

option(SKEP_BUILD_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})
option(SKEP_BUILD_PYTHON "Build the Python package; needs nanobind" OFF)
option(SKEP_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
# Most of a source's compile time goes to templates that its neighbours also use.
option(CMAKE_UNITY_BUILD "Compile the sources of a folder as one" ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror=unused-result
                    -fno-semantic-interposition)
# Keeps the checkout's path out of the program and its messages.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed)
if(SKEP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# What is installed finds its libraries where the build did. Changing the search path on install
# would pad the built program's with empty entries, which mean the working directory.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Each folder depends only on those before it.
set(SKEP_FOLDERS
  base schema thrift storage catalog rows format merge commit table write input query shape compact
  load ingest keep doctor undo ops sql)
foreach(folder ${SKEP_FOLDERS})
  add_subdirectory(src/skep/${folder})
endforeach()
add_custom_target(skep_layers
  COMMAND ${CMAKE_COMMAND} "-DFOLDERS=${SKEP_FOLDERS}" -DSOURCE=${PROJECT_SOURCE_DIR}/src/skep
          -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake
  VERBATIM)
add_dependencies(skep_sql skep_layers)
include(cmake/library.cmake)
add_subdirectory(cli)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/skep COMPONENT program)
if(SKEP_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(SKEP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/floor)
  # Keeps the example in step with the headers, and lets clang-tidy see it.
  add_library(skep_example_sources OBJECT examples/library/main.cc)
  target_link_libraries(skep_example_sources PRIVATE skep_base)
endif()
