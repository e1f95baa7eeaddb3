# libskep, its headers and its CMake package. One shared library holds all folders, so a program
# that uses it needs no header or CMake package of what skep depends on.
list(TRANSFORM SKEP_FOLDERS REPLACE "(.+)" "$<TARGET_OBJECTS:skep_\\1>" OUTPUT_VARIABLE objects)
add_library(skep_shared SHARED ${objects})
add_library(skep::skep ALIAS skep_shared)
target_link_libraries(skep_shared PRIVATE skep_sql)
target_compile_features(skep_shared INTERFACE cxx_std_23)
target_include_directories(skep_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
# Before 1.0, each minor version may break the binary interface.
set_target_properties(skep_shared PROPERTIES
  OUTPUT_NAME skep EXPORT_NAME skep LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS skep_shared EXPORT skep
  LIBRARY COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake]])
  skep_install_headers([[${PROJECT_SOURCE_DIR}/src]] [[${CMAKE_INSTALL_INCLUDEDIR}]])"
  COMPONENT library)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/skep)
install(EXPORT skep FILE skep-config.cmake NAMESPACE skep:: DESTINATION ${package_folder}
  COMPONENT library)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(skep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/skep-config-version.cmake DESTINATION ${package_folder}
  COMPONENT library)
