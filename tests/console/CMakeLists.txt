add_executable(console_fixture fixture.cpp)
target_link_libraries(console_fixture PRIVATE livepool::admin)
target_compile_options(console_fixture PRIVATE -O0)
livepool_set_warnings(console_fixture)

foreach(area IN ITEMS changes conflicts proxy temporary watching)
  add_test(NAME Console.${area} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${area}_test.js)
  set_tests_properties(Console.${area} PROPERTIES LABELS console TIMEOUT 300 ENVIRONMENT
    "LIVEPOOL_DEMO=$<TARGET_FILE:livepool-demo>;LIVEPOOL_FIXTURE=$<TARGET_FILE:console_fixture>")
endforeach()
