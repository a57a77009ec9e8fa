find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIVEPOOL_SYSTEM_HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

# They spend their time waiting, and Asio is slow to optimise.
add_compile_options(-O0)

livepool_add_example(asio_coroutines livepool::executor)
livepool_add_example(existing_exposer livepool::metrics prometheus-cpp::pull)
livepool_add_example(httplib_service livepool::admin PkgConfig::LIVEPOOL_SYSTEM_HTTPLIB)
livepool_add_example(mounted_api livepool::admin PkgConfig::LIVEPOOL_SYSTEM_HTTPLIB)

# Asio 1.22 does not notice that clang has standard coroutines, and g++ warns of its fences under TSan.
add_library(livepool_asio_coroutines INTERFACE)
target_compile_definitions(livepool_asio_coroutines INTERFACE
  ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)
target_compile_options(livepool_asio_coroutines INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_libraries(example_asio_coroutines PRIVATE livepool_asio_coroutines)
