livepool_add_test(livepool_cli_tests
  SOURCES command_test.cpp many_instances_test.cpp operating_page_test.cpp
          check_test.cpp
  LIBRARIES livepool_admin_test_support)
target_compile_definitions(livepool_cli_tests PRIVATE
  LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LIVEPOOL_COMMAND="$<TARGET_FILE:livepool_cli>")
add_dependencies(livepool_cli_tests livepool_cli)
