find_package(nlohmann_json REQUIRED)

add_library(executor_fixtures OBJECT fixtures.cpp)
target_link_libraries(executor_fixtures PUBLIC livepool_test_support)
# Pure parts, such as the growth controller, are tested directly.
target_include_directories(executor_fixtures PUBLIC
  ${PROJECT_SOURCE_DIR}/executor/include ${PROJECT_SOURCE_DIR}/executor/src)
target_precompile_headers(executor_fixtures REUSE_FROM livepool_test_support)
livepool_set_warnings(executor_fixtures)

livepool_add_test(executor_tests
  SOURCES
    admission_test.cpp
    batch_test.cpp
    config_store_test.cpp
    coroutine_test.cpp
    factories_test.cpp
    future_test.cpp
    hooks_test.cpp
    jdk_traces_test.cpp
    keyed_executor_test.cpp
    reconfigure_test.cpp
    rejection_test.cpp
    scheduler_test.cpp
    shutdown_test.cpp
  LIBRARIES executor_fixtures livepool::executor nlohmann_json::nlohmann_json)
set_source_files_properties(jdk_traces_test.cpp PROPERTIES COMPILE_DEFINITIONS
  LIVEPOOL_JDK_TRACES="${CMAKE_CURRENT_SOURCE_DIR}/jdk_traces/traces.jsonl")
