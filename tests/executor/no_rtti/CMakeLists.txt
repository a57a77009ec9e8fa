# They are C++20, which holds every public header to that.
set(CMAKE_CXX_STANDARD 20)

# It takes livepool's code from the program that loads it.
add_library(no_rtti_library SHARED library.cpp)
target_include_directories(no_rtti_library PRIVATE ${PROJECT_SOURCE_DIR}/executor/include)
target_compile_options(no_rtti_library PRIVATE -O0 -fvisibility=hidden)
livepool_set_warnings(no_rtti_library)

add_executable(no_rtti_program program.cpp)
target_link_libraries(no_rtti_program PRIVATE no_rtti_library)
target_compile_options(no_rtti_program PRIVATE -O0 -fno-rtti)
livepool_set_warnings(no_rtti_program)

# One more source includes every public header of the libraries that are built.
set(includes "")
foreach(component executor metrics admin)
  if(TARGET livepool::${component})
    file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${component}/include/livepool/*.h)
    list(APPEND includes ${headers})
    target_link_libraries(no_rtti_program PRIVATE livepool::${component})
  endif()
endforeach()
if(TARGET livepool_asio_coroutines)
  target_link_libraries(no_rtti_program PRIVATE livepool_asio_coroutines)
  target_compile_definitions(no_rtti_program PRIVATE ASIO_NO_TYPEID)
else()
  list(FILTER includes EXCLUDE REGEX "/asio\\.h$")
endif()
list(TRANSFORM includes REPLACE ".*/(.+)" "#include <livepool/\\1>\n")
list(JOIN includes "" text)
file(CONFIGURE OUTPUT every_header.cpp CONTENT "${text}")
target_sources(no_rtti_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/every_header.cpp)
