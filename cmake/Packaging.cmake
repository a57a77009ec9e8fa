# What an installation holds besides libraries and headers: files for find_package and pkg-config,
# the dashboards, the docs, and a .deb of it all. Every path in them is relative, so it can be moved.

include(CMakePackageConfigHelpers)

set(components executor)
set(executor_modules "")
if(LIVEPOOL_METRICS)
  list(APPEND components metrics)
  set(metrics_modules "livepool-executor prometheus-cpp-core")
  list(APPEND debian_packages prometheus-cpp-dev)
endif()
if(LIVEPOOL_ADMIN)
  list(APPEND components admin)
  set(admin_modules livepool-metrics)
  # A static library leaves its private dependencies for the program to link.
  if(NOT BUILD_SHARED_LIBS)
    set(admin_packages yaml-cpp OpenSSL)
    string(APPEND admin_modules " yaml-cpp openssl")
    list(APPEND debian_packages libyaml-cpp-dev libssl-dev)
  endif()
endif()

set(generated ${PROJECT_BINARY_DIR}/package)
set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})

function(livepool_install_pc_file pc_name pc_library pc_requires)
  configure_file(${templates}/livepool.pc.in ${generated}/${pc_name}.pc @ONLY)
  install(FILES ${generated}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/livepool)
foreach(component IN LISTS components)
  install(EXPORT livepool_${component} NAMESPACE livepool:: DESTINATION ${config_dir})
  livepool_install_pc_file(livepool-${component} -llivepool_${component} "${${component}_modules}")
endforeach()
list(GET components -1 topmost)
livepool_install_pc_file(livepool "" livepool-${topmost})

list(JOIN components ", " components_text)
configure_file(${templates}/livepoolConfig.cmake.in ${generated}/livepoolConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/livepoolConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/livepoolConfig.cmake ${generated}/livepoolConfigVersion.cmake
  DESTINATION ${config_dir})

if(BUILD_SHARED_LIBS)
  list(TRANSFORM components PREPEND livepool_ OUTPUT_VARIABLE libraries)
  set_property(TARGET ${libraries} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
endif()

# The rest would intrude on a parent project's own installation and packages.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(DIRECTORY dashboards/grafana dashboards/prometheus
  DESTINATION ${CMAKE_INSTALL_DATADIR}/livepool)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The livepool contributors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(JOIN debian_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_PACKAGE_DESCRIPTION "C++ libraries and headers, the livepool command, a demo, and dashboards.")
include(CPack)
