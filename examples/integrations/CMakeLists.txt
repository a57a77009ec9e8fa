find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIVEPOOL_SYSTEM_HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

# They spend their time waiting, and Asio is slow to optimise.
add_compile_options(-O0)

livepool_add_example(asio_coroutines livepool::executor)
livepool_add_example(existing_exposer livepool::metrics prometheus-cpp::pull)
livepool_add_example(httplib_service livepool::admin PkgConfig::LIVEPOOL_SYSTEM_HTTPLIB)
