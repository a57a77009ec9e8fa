find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(yaml-cpp REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Httplib.cmake)

file(GLOB embedded RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  openapi.json console/*.html console/*.css console/*.js console/*.svg)
add_custom_command(OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  DEPENDS ${embedded} cmake/EmbedFiles.cmake
  VERBATIM)

livepool_add_library(admin
  ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp
  src/api/access.cpp
  src/api/admin_api.cpp
  src/api/admin_server.cpp
  src/api/collectable_thread.cpp
  src/api/config_routes.cpp
  src/api/history_json.cpp
  src/api/metrics_page.cpp
  src/api/pool_json.cpp
  src/api/router.cpp
  src/api/routes.cpp
  src/api/static_pages.cpp
  src/api/time_json.cpp
  src/config/config_json.cpp
  src/config/document.cpp
  src/config/document_edit.cpp
  src/config/map_reader.cpp
  src/config/patch.cpp
  src/config/spring.cpp
  src/config/values.cpp
  src/config/yaml_tree.cpp
  src/http/client.cpp
  src/http/codec.cpp
  src/http/connection.cpp
  src/http/handler_threads.cpp
  src/http/listener.cpp
  src/http/problem.cpp
  src/http/tls.cpp
  src/os/loaded_files.cpp
  src/os/service_thread.cpp
  src/os/socket.cpp
  src/os/writer_watch.cpp
  src/sources/config_file.cpp
  src/sources/document_applier.cpp
  src/sources/etcd_client.cpp
  src/sources/etcd_source.cpp
  src/text/base64.cpp
  src/text/json.cpp
  src/text/spelling.cpp)
target_link_libraries(livepool_admin
  PUBLIC livepool::metrics
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenSSL::SSL
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(livepool_admin PRIVATE LIVEPOOL_VERSION="${PROJECT_VERSION}")
cmake_path(GET LIVEPOOL_HTTPLIB_HEADER PARENT_PATH httplib_folder)
target_include_directories(livepool_admin SYSTEM PRIVATE ${httplib_folder})
# Under ASan, GCC warns wrongly about its own <regex>, which httplib uses.
set_source_files_properties(src/http/client.cpp src/http/codec.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# Nothing here is on a task's path, and its libraries take twice as long to compile at -O3.
set(light_optimisation $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
target_compile_options(livepool_admin PRIVATE ${light_optimisation})

# For the command and the tests, which also use what is in src/.
add_library(livepool_admin_internals INTERFACE)
target_include_directories(livepool_admin_internals INTERFACE src)
target_link_libraries(livepool_admin_internals INTERFACE livepool::admin nlohmann_json::nlohmann_json)

find_package(CLI11 2 REQUIRED)
add_executable(livepool_cli
  cli/change.cpp cli/change_text.cpp cli/documents.cpp cli/fleet.cpp cli/inspect.cpp cli/main.cpp
  cli/output.cpp cli/top.cpp)
target_link_libraries(livepool_cli PRIVATE livepool_admin_internals CLI11::CLI11)
target_compile_definitions(livepool_cli PRIVATE LIVEPOOL_VERSION="${PROJECT_VERSION}")
target_compile_options(livepool_cli PRIVATE ${light_optimisation})
set_target_properties(livepool_cli PROPERTIES
  OUTPUT_NAME livepool
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
livepool_set_warnings(livepool_cli)
install(TARGETS livepool_cli)
