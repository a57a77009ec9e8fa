find_package(prometheus-cpp CONFIG REQUIRED)

livepool_add_library(metrics src/pool_collector.cpp src/pool_series.cpp)
target_link_libraries(livepool_metrics PUBLIC livepool::executor prometheus-cpp::core)
