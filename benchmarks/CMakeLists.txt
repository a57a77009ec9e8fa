# Each contestant is a program of its own. `run` builds folly's and Taskflow's with conda-forge's
# compiler, which their packages need, and the JDK's with javac.

find_package(CLI11 2 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(Threads REQUIRED)
find_package(TBB QUIET)
find_path(LIVEPOOL_ASIO_DIR asio.hpp)
find_path(LIVEPOOL_MOODYCAMEL_DIR concurrentqueue/blockingconcurrentqueue.h)

add_custom_target(livepool_benchmarks)

function(livepool_add_benchmark name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(bench_${name} ${arg_SOURCES})
  target_include_directories(bench_${name} PRIVATE .)
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${arg_LIBRARIES})
  livepool_set_warnings(bench_${name})
  add_dependencies(livepool_benchmarks bench_${name})
endfunction()

livepool_add_benchmark(driver
  SOURCES driver/contestant.cpp driver/main.cpp driver/report.cpp driver/rows.cpp
  LIBRARIES CLI11::CLI11)
target_compile_options(bench_driver PRIVATE -O0)
livepool_add_benchmark(livepool
  SOURCES contestants/livepool.cpp workloads/adaptive.cpp workloads/admin.cpp workloads/features.cpp
  LIBRARIES livepool::admin)
livepool_add_benchmark(mutex SOURCES contestants/mutex_pool.cpp LIBRARIES prometheus-cpp::core)
if(TBB_FOUND)
  livepool_add_benchmark(oneTBB SOURCES contestants/tbb.cpp LIBRARIES TBB::tbb)
endif()
if(LIVEPOOL_ASIO_DIR)
  livepool_add_benchmark(Asio SOURCES contestants/asio.cpp)
  target_include_directories(bench_Asio SYSTEM PRIVATE ${LIVEPOOL_ASIO_DIR})
endif()
if(LIVEPOOL_MOODYCAMEL_DIR)
  livepool_add_benchmark(moodycamel SOURCES contestants/moodycamel.cpp)
  target_include_directories(bench_moodycamel SYSTEM PRIVATE ${LIVEPOOL_MOODYCAMEL_DIR})
endif()
