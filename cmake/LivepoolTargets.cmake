# Settings shared by livepool's targets. All are set per target, so a parent project sees none.

function(livepool_set_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow
    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>
    $<$<BOOL:${LIVEPOOL_WERROR}>:-Werror>)
endfunction()

# Makes and installs livepool::<component> from the given sources and the folder's include/.
function(livepool_add_library component)
  set(target livepool_${component})
  add_library(${target} ${ARGN})
  add_library(livepool::${component} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${component}
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # The public headers ask no more of a program than GCC's default.
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  livepool_set_warnings(${target})
  install(TARGETS ${target} EXPORT ${target})
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
