# A project that builds livepool as a part of itself, and checks that it is left as it was.
cmake_minimum_required(VERSION 4.4)
project(parent CXX)

function(describe_settings result)
  get_cmake_property(variables VARIABLES)
  list(FILTER variables INCLUDE REGEX
    "^(BUILD_|CPACK_|CMAKE_(BUILD_TYPE|CXX_|POSITION_|MODULE_PATH|PREFIX_PATH|.*_FLAGS|.*RPATH|.*_DIRECTORY))")
  list(REMOVE_DUPLICATES variables)
  foreach(variable IN LISTS variables)
    string(APPEND text "${variable}=${${variable}}\n")
  endforeach()
  foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${property})
    string(APPEND text "${property}=${value}\n")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

include(FetchContent)
FetchContent_Declare(livepool GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)

describe_settings(before)
FetchContent_MakeAvailable(livepool)
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "livepool changed its parent's settings from\n${before}\nto\n${after}")
endif()
foreach(target IN ITEMS livepool_test_support livepool-demo)
  if(TARGET ${target})
    message(FATAL_ERROR "livepool added ${target} to its parent")
  endif()
endforeach()

add_executable(program ${PROGRAM})
target_link_libraries(program PRIVATE livepool::${COMPONENT})
# The test reads this program's flags for any that came from livepool. CMake's scan for modules would add its own.
set_target_properties(program PROPERTIES EXPORT_COMPILE_COMMANDS ON CXX_SCAN_FOR_MODULES OFF)
