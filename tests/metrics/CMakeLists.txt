livepool_add_test(metrics_test SOURCES pool_collector_test.cpp scrape.cpp
  LIBRARIES executor_fixtures livepool::metrics)
target_compile_definitions(metrics_test PRIVATE LIVEPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
