add_executable(floor floor.cc)
target_link_libraries(floor PRIVATE skep_base Parquet::parquet_shared PkgConfig::rdkafka CURL::libcurl)
set_target_properties(floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
