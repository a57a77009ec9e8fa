livepool_add_test(integrations_test SOURCES asio_test.cpp examples_test.cpp
  LIBRARIES livepool::executor livepool_asio_coroutines LABEL integrations)
set_property(SOURCE examples_test.cpp PROPERTY COMPILE_DEFINITIONS
  LIVEPOOL_EXAMPLES="$<TARGET_FILE_DIR:example_httplib_service>")
add_dependencies(integrations_test
  example_asio_coroutines example_existing_exposer example_httplib_service)
