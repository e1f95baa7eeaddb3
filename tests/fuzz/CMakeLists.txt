# Other builds compile these too, so that they keep up with the code and are linted.
if(NOT SKEP_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(skep_fuzz_sources OBJECT ${sources})
  target_compile_options(skep_fuzz_sources PRIVATE -O0)
  # Each defines libFuzzer's entry point.
  set_target_properties(skep_fuzz_sources PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(skep_fuzz_sources PRIVATE skep_base skep_test_support)
  return()
endif()

add_custom_target(fuzzers)
add_library(fuzz_support STATIC merging.cc)
target_link_libraries(fuzz_support PUBLIC skep_sql skep_test_support)

foreach(name avro orc parquet sequence sql text)
  add_executable(${name}_fuzzer ${name}.cc)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_support Parquet::parquet_shared orc::orc)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
