# The build in a parent project reuses the header that this one has found or fetched.
get_directory_property(httplib DIRECTORY ${PROJECT_SOURCE_DIR}/admin DEFINITION LIVEPOOL_HTTPLIB_HEADER)

livepool_add_test(packaging_test SOURCES packaging_test.cpp LABEL packaging TIMEOUT 1200)
target_compile_definitions(packaging_test PRIVATE
  LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  LIVEPOOL_BINARY_DIR="${PROJECT_BINARY_DIR}"
  LIVEPOOL_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  LIVEPOOL_HTTPLIB_HEADER="${httplib}"
  LIVEPOOL_CXX="${CMAKE_CXX_COMPILER}")
