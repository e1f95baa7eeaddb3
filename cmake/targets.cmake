# Makes the static library skep_<name> from the sources in and below the current folder.
# The remaining arguments are those of target_link_libraries.
function(skep_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(skep_${name} STATIC ${sources})
  target_include_directories(skep_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(skep_${name} ${ARGN})
  # In a unity build, each folder is one unit.
  set_target_properties(skep_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the test program <name>_test from the sources in the folder <name>.
# The remaining arguments are the libraries that it needs. With SHARDS <n>, CTest runs it in n parts
# side by side. With THREADS, ThreadSanitizer runs it too.
function(skep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 suite THREADS SHARDS "")
  set(labels "")
  if(suite_THREADS)
    set(labels threads)
    add_dependencies(threaded_tests ${name}_test)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_test ${sources})
  # Optimising test code costs more time in the compiler than it saves in the run.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE skep_test_support GTest::gmock_main
                        ${suite_UNPARSED_ARGUMENTS})
  if(suite_SHARDS)
    list(APPEND labels sweeps)
    math(EXPR last "${suite_SHARDS} - 1")
    foreach(shard RANGE ${last})
      add_test(NAME ${name}_${shard} COMMAND ${name}_test)
      set_tests_properties(${name}_${shard} PROPERTIES LABELS "${labels}"
        ENVIRONMENT "GTEST_TOTAL_SHARDS=${suite_SHARDS};GTEST_SHARD_INDEX=${shard}")
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS "${labels}")
    add_dependencies(quick_tests ${name}_test)
  endif()
  add_dependencies(unit_tests ${name}_test)
endfunction()
