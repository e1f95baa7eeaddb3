find_package(GTest REQUIRED)
add_custom_target(unit_tests)
add_custom_target(quick_tests)
add_custom_target(threaded_tests)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(skep_test_support STATIC ${support_sources})
target_include_directories(skep_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(skep_test_support PUBLIC skep_storage GTest::gmock)

# Each folder's tests.cmake calls skep_test.
file(GLOB suites CONFIGURE_DEPENDS */tests.cmake)
foreach(suite ${suites})
  include(${suite})
endforeach()
