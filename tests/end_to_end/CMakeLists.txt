find_package(nlohmann_json CONFIG REQUIRED)

livepool_add_test(end_to_end_test SOURCES demo_test.cpp prometheus_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json LABEL end_to_end)
target_compile_definitions(end_to_end_test PRIVATE
  LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LIVEPOOL_DEMO="$<TARGET_FILE:livepool-demo>")
add_dependencies(end_to_end_test livepool-demo)
