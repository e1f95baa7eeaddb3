file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(skep ${sources})
target_link_libraries(skep PRIVATE skep_sql CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(skep PRIVATE SKEP_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and optimising CLI11 and the JSON library takes long.
target_compile_options(skep PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(skep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
