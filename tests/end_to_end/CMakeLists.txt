find_package(nlohmann_json CONFIG REQUIRED)
get_directory_property(httplib DIRECTORY ${PROJECT_SOURCE_DIR}/admin DEFINITION LIVEPOOL_HTTPLIB_HEADER)

livepool_add_test(end_to_end_test SOURCES demo_test.cpp httplib_test.cpp prometheus_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json LABEL end_to_end)
target_compile_definitions(end_to_end_test PRIVATE
  LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LIVEPOOL_DEMO="$<TARGET_FILE:livepool-demo>"
  LIVEPOOL_HTTPLIB_HEADER="${httplib}" LIVEPOOL_MOUNTED_API="$<TARGET_FILE:example_mounted_api>")
add_dependencies(end_to_end_test example_mounted_api livepool-demo)
