# A project that finds an installed livepool.
cmake_minimum_required(VERSION 3.16)
project(installed CXX)

find_package(livepool 0.1 REQUIRED ${FIND_ARGUMENTS})
add_executable(program ${PROGRAM})
target_link_libraries(program PRIVATE livepool::${COMPONENT})
