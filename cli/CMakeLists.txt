file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(skep ${sources})
# As an archive, since its conda package would bring Perl to those who install ours.
find_library(TCMALLOC_ARCHIVE libtcmalloc_minimal.a REQUIRED)
target_link_libraries(skep PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${TCMALLOC_ARCHIVE}> skep_sql
                      Arrow::arrow_shared CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(skep SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(skep PRIVATE SKEP_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and optimising CLI11 and the JSON library takes long.
target_compile_options(skep PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(skep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS skep COMPONENT program)

# Installs what `skep completion <shell>` prints, as `path` below the data folder.
function(skep_install_completion shell path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH folder)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(CODE "
    execute_process(COMMAND [[$<TARGET_FILE:skep>]] completion ${shell}
                    OUTPUT_FILE [[${script}]] COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT program)
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} COMPONENT program)
endfunction()

skep_install_completion(bash bash-completion/completions/skep)
skep_install_completion(zsh zsh/site-functions/_skep)
skep_install_completion(fish fish/vendor_completions.d/skep.fish)
