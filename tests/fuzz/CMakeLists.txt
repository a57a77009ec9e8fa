add_library(livepool_fuzz_targets STATIC targets.cpp)
target_link_libraries(livepool_fuzz_targets PUBLIC livepool_admin_internals)
livepool_set_warnings(livepool_fuzz_targets)

livepool_add_test(livepool_fuzz_tests SOURCES seeds_test.cpp LIBRARIES livepool_fuzz_targets)
target_compile_definitions(livepool_fuzz_tests PRIVATE
  LIVEPOOL_SEEDS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(livepool_fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
  target_link_libraries(livepool_fuzzer PRIVATE livepool_fuzz_targets)
  target_link_options(livepool_fuzzer PRIVATE -fsanitize=fuzzer)
  livepool_set_warnings(livepool_fuzzer)
endif()
