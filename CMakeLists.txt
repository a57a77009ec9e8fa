cmake_minimum_required(VERSION 4.4)
project(livepool VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A thread pool that operators can see into and change while it runs")

# Cross compilers lag behind, so the check for aarch64 may have an older one.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "livepool needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another with CXX, in a new build folder.")
endif()

# These hold in this folder and below, so a parent project keeps its own.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(LIVEPOOL_BUILD_TESTS "Build livepool's tests" ${PROJECT_IS_TOP_LEVEL})
option(LIVEPOOL_BUILD_EXAMPLES "Build the examples and livepool-demo" ${PROJECT_IS_TOP_LEVEL})
option(LIVEPOOL_METRICS "Build livepool::metrics (needs prometheus-cpp)" ON)
include(CMakeDependentOption)
cmake_dependent_option(LIVEPOOL_ADMIN "Build livepool::admin and the livepool command" ON
  LIVEPOOL_METRICS OFF)
option(LIVEPOOL_BUILD_BENCHMARKS "Build the benchmark (needs livepool::admin)" OFF)
option(LIVEPOOL_WERROR "Treat warnings in livepool's own code as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/LivepoolTargets.cmake)

add_subdirectory(executor)
if(LIVEPOOL_METRICS)
  add_subdirectory(metrics)
endif()
if(LIVEPOOL_ADMIN)
  add_subdirectory(admin)
endif()
if(LIVEPOOL_BUILD_EXAMPLES OR LIVEPOOL_BUILD_TESTS)
  add_subdirectory(examples)
endif()

if(LIVEPOOL_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(LIVEPOOL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Packaging.cmake)
