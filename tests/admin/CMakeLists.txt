find_package(OpenSSL 3 REQUIRED)

add_library(livepool_admin_test_support STATIC support/service.cpp support/wire.cpp)
target_link_libraries(livepool_admin_test_support
  PUBLIC livepool_admin_internals
  PRIVATE livepool_test_support OpenSSL::SSL)
livepool_share_precompiled_header(livepool_admin_test_support)
livepool_set_warnings(livepool_admin_test_support)

add_executable(livepool_exiting_program exiting_program.cpp)
target_link_libraries(livepool_exiting_program PRIVATE livepool::admin)
livepool_set_warnings(livepool_exiting_program)

livepool_add_test(livepool_admin_tests
  SOURCES access_test.cpp api_test.cpp bad_clients_test.cpp changes_test.cpp config_file_test.cpp
          document_test.cpp lifetime_test.cpp openapi_test.cpp server_test.cpp spellings_test.cpp
          released_documents_test.cpp spring_files_test.cpp writer_watch_test.cpp
          slow_program_test.cpp
  LIBRARIES livepool_admin_test_support)
target_compile_definitions(livepool_admin_tests PRIVATE
  LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  LIVEPOOL_EXITING_PROGRAM="$<TARGET_FILE:livepool_exiting_program>")
add_dependencies(livepool_admin_tests livepool_exiting_program)
