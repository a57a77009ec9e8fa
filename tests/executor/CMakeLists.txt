find_package(nlohmann_json REQUIRED)

add_library(executor_fixtures OBJECT fixtures.cpp)
target_link_libraries(executor_fixtures PUBLIC livepool_test_support)
# Pure parts, such as the growth controller, are tested directly.
target_include_directories(executor_fixtures PUBLIC
  ${PROJECT_SOURCE_DIR}/executor/include ${PROJECT_SOURCE_DIR}/executor/src)
livepool_share_precompiled_header(executor_fixtures)
livepool_set_warnings(executor_fixtures)

livepool_add_test(executor_tests
  SOURCES
    admission_test.cpp
    batch_test.cpp
    callable_test.cpp
    clock_test.cpp
    config_layers_test.cpp
    config_store_test.cpp
    coroutine_test.cpp
    diagnosis_test.cpp
    examples_test.cpp
    factories_test.cpp
    follow_up_test.cpp
    future_test.cpp
    growth_controller_test.cpp
    held_work_test.cpp
    hooks_test.cpp
    inheritance_test.cpp
    jdk_traces_test.cpp
    key_handover_test.cpp
    keyed_executor_test.cpp
    nested_wait_test.cpp
    observation_test.cpp
    parts/heuristics_test.cpp
    parts/idle_workers_test.cpp
    parts/parking_lock_test.cpp
    parts/queues_test.cpp
    reconfigure_test.cpp
    registry_test.cpp
    rejection_test.cpp
    run_time_test.cpp
    scheduler_test.cpp
    shutdown_test.cpp
    stack_test.cpp
    termination_test.cpp
    timeouts_test.cpp
  LIBRARIES executor_fixtures livepool::executor nlohmann_json::nlohmann_json)
set_source_files_properties(jdk_traces_test.cpp PROPERTIES COMPILE_DEFINITIONS
  LIVEPOOL_JDK_TRACES="${CMAKE_CURRENT_SOURCE_DIR}/jdk_traces/traces.jsonl")
if(CMAKE_CROSSCOMPILING) # nlohmann/json is only headers, so the host's copy serves
  set_source_files_properties(jdk_traces_test.cpp PROPERTIES COMPILE_OPTIONS -idirafter/usr/include)
endif()

set_source_files_properties(examples_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "LIVEPOOL_EXAMPLES=\"${PROJECT_BINARY_DIR}/examples\";$<$<BOOL:${LIVEPOOL_ADMIN}>:LIVEPOOL_HAS_ADMIN>")
add_dependencies(executor_tests example_million_jobs example_request_id example_spill_to_file)
if(LIVEPOOL_ADMIN)
  add_dependencies(executor_tests example_graceful_shutdown)
endif()

add_subdirectory(no_rtti)
set_source_files_properties(callable_test.cpp PROPERTIES COMPILE_DEFINITIONS
  LIVEPOOL_NO_RTTI_PROGRAM="$<TARGET_FILE:no_rtti_program>")
add_dependencies(executor_tests no_rtti_program)

livepool_add_test(executor_refusal_tests SOURCES refusals_test.cpp LABEL refusals TIMEOUT 300)
target_compile_definitions(executor_refusal_tests PRIVATE
  LIVEPOOL_CXX="${CMAKE_CXX_COMPILER}" LIVEPOOL_INCLUDE="${PROJECT_SOURCE_DIR}/executor/include")

add_executable(executor_process_faults faults/process_faults.cpp)
target_link_libraries(executor_process_faults PRIVATE livepool::executor)
target_compile_options(executor_process_faults PRIVATE -O0)
livepool_set_warnings(executor_process_faults)

livepool_add_test(executor_fault_tests
  SOURCES
    faults/allocation_test.cpp
    faults/heap.cpp
    faults/process_faults_test.cpp
    faults/program_faults_test.cpp
    faults/scale_test.cpp
  LIBRARIES executor_fixtures livepool::executor)
set_source_files_properties(faults/process_faults_test.cpp PROPERTIES COMPILE_DEFINITIONS
  LIVEPOOL_PROCESS_FAULTS="$<TARGET_FILE:executor_process_faults>")
add_dependencies(executor_fault_tests executor_process_faults)

# The library once more, with a delay possible at each synchronisation point.
get_target_property(executor_sources livepool_executor SOURCES)
list(TRANSFORM executor_sources PREPEND ${PROJECT_SOURCE_DIR}/executor/)
add_library(executor_with_delays OBJECT ${executor_sources})
target_include_directories(executor_with_delays PRIVATE
  $<TARGET_PROPERTY:livepool_executor,INCLUDE_DIRECTORIES>)
target_compile_definitions(executor_with_delays PRIVATE LIVEPOOL_SYNC_POINTS)
target_compile_options(executor_with_delays PRIVATE -O1)
set_target_properties(executor_with_delays PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14 EXPORT_COMPILE_COMMANDS OFF)

livepool_add_test(executor_property_tests
  SOURCES
    properties/composition_test.cpp
    properties/keys_test.cpp
    properties/layers_test.cpp
    properties/model_test.cpp
    properties/random_schedule.cpp
    properties/stress_test.cpp
  LIBRARIES executor_fixtures executor_with_delays)
set_source_files_properties(properties/random_schedule.cpp PROPERTIES
  COMPILE_DEFINITIONS LIVEPOOL_SYNC_POINTS COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
