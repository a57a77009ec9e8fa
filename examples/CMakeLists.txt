# livepool_add_example(name library): builds example_<name> from <name>.cpp.
function(livepool_add_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  livepool_set_warnings(example_${name})
endfunction()

foreach(name million_jobs request_id spill_to_file)
  livepool_add_example(${name} livepool::executor)
endforeach()

if(LIVEPOOL_ADMIN)
  livepool_add_example(first_program livepool::admin)
  livepool_add_example(graceful_shutdown livepool::admin)

  find_package(CLI11 CONFIG REQUIRED)
  add_executable(livepool-demo demo/main.cpp demo/shop.cpp)
  target_link_libraries(livepool-demo PRIVATE livepool::admin CLI11::CLI11)
  # Optimising the argument parser would triple the wait for `./dev demo`.
  set_source_files_properties(demo/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
  livepool_set_warnings(livepool-demo)
  set_target_properties(livepool-demo PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS livepool-demo)
endif()

# These need Asio and Debian's cpp-httplib, which only the tests ask for.
if(LIVEPOOL_ADMIN AND LIVEPOOL_BUILD_TESTS)
  add_subdirectory(integrations)
endif()
