find_package(GTest REQUIRED)
include(GoogleTest)

# Every test program shares this target's precompiled header.
add_library(livepool_test_support OBJECT support/gates.cpp support/process.cpp)
target_include_directories(livepool_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(livepool_test_support PUBLIC cxx_std_20)
target_compile_options(livepool_test_support PUBLIC -O0)
target_link_libraries(livepool_test_support PUBLIC GTest::gmock GTest::gtest)
target_precompile_headers(livepool_test_support PRIVATE
  <gmock/gmock.h> <gtest/gtest.h> <chrono> <filesystem> <random> <thread>)
livepool_set_warnings(livepool_test_support)

# livepool_add_test(name SOURCES ... LIBRARIES ... [LABEL label] [TIMEOUT seconds])
function(livepool_add_test name)
  cmake_parse_arguments(arg "" "LABEL;TIMEOUT" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 120)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE livepool_test_support GTest::gtest_main ${arg_LIBRARIES})
  target_precompile_headers(${name} REUSE_FROM livepool_test_support)
  livepool_set_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${arg_LABEL} TIMEOUT ${arg_TIMEOUT})
endfunction()

add_subdirectory(executor)
add_subdirectory(dashboards)
