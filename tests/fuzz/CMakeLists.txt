# Other builds compile these too, so that they keep up with the code and are linted.
if(NOT SKEP_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(skep_fuzz_sources OBJECT ${sources})
  target_compile_options(skep_fuzz_sources PRIVATE -O0)
  target_link_libraries(skep_fuzz_sources PRIVATE skep_base skep_test_support)
  return()
endif()

include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests/unit)
add_custom_target(fuzzers)
add_library(fuzz_support STATIC merging.cc ../unit/support/memory_store.cc)

# Only the parser under test is instrumented. The rest of skep comes from the release build.
set(release ${PROJECT_SOURCE_DIR}/build/release/src/skep)
foreach(folder compact format catalog thrift storage schema base)
  list(APPEND plain_libraries ${release}/${folder}/libskep_${folder}.a)
endforeach()

# Makes <name>_fuzzer from <name>.cc and the sources that match the patterns, below src/skep.
function(skep_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/skep/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name}_fuzzer ${name}.cc ${sources})
  target_compile_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE
    fuzz_support ${plain_libraries} Parquet::parquet_shared orc::orc simdjson::simdjson fmt::fmt
    Iconv::Iconv PkgConfig::thrift PkgConfig::isal PkgConfig::lz4 PkgConfig::zlib_ng BZip2::BZip2
    zstd::libzstd_shared Snappy::snappy nlohmann_json::nlohmann_json)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

skep_fuzzer(parquet compact/parquet/*.cc thrift/*.cc)
skep_fuzzer(orc compact/orc/*.cc format/orc/codec.cc format/orc/message.cc format/orc/statistics.cc)
skep_fuzzer(text compact/text/*.cc format/compression/*.cc format/text/line_reader.cc)
skep_fuzzer(avro format/avro/container.cc format/avro/datum.cc format/avro/schema.cc)
skep_fuzzer(sql sql/parser.cc sql/*clauses.cc sql/create_table.cc sql/alter_table.cc sql/insert.cc
  sql/settings.cc sql/show.cc sql/query/text.cc schema/lexer.cc schema/type.cc)
