# Makes the static library skep_<name> from the sources in and below the current folder.
# The remaining arguments are those of target_link_libraries.
function(skep_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(skep_${name} STATIC ${sources})
  target_include_directories(skep_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(skep_${name} ${ARGN})
endfunction()

# Makes the test program <name>_test from the sources in the folder <name>.
# The remaining arguments are the libraries that it needs.
function(skep_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_test ${sources})
  # Optimising test code costs more time in the compiler than it saves in the run.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE skep_test_support GTest::gmock_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
  add_dependencies(unit_tests ${name}_test)
endfunction()
