# Sets LIVEPOOL_HTTPLIB_HEADER to the httplib.h that livepool is tested with: an installed copy, else
# conda-forge's, else upstream's. No other version will do. Older ones, Debian 12's among them, can be
# made to abort the process, and newer ones treat headers differently.

set(livepool_httplib_version 0.43.2)
set(LIVEPOOL_HTTPLIB_HEADER "" CACHE FILEPATH
  "httplib.h of cpp-httplib ${livepool_httplib_version}; fetched if that is not installed")

function(livepool_httplib_is_usable result header)
  if(EXISTS "${header}")
    file(STRINGS "${header}" version REGEX "^#define CPPHTTPLIB_VERSION \"${livepool_httplib_version}\"")
    # A distribution may split the header from a compiled library, whose names cannot be changed.
    file(STRINGS "${header}" whole REGEX "^inline Server::Server\\(")
  endif()
  if(NOT EXISTS "${header}" OR NOT version OR NOT whole)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(livepool_fetch_httplib header)
  set(version ${livepool_httplib_version})
  set(sha256 659313d571e952d63ad57a406868df7321fe0668593c43fc601427391a82bd78)
  set(url https://raw.githubusercontent.com/yhirose/cpp-httplib/v${version}/httplib.h)
  set(staging "${PROJECT_BINARY_DIR}/httplib/staging")
  set(fetched "${staging}/include/httplib.h")

  file(REMOVE_RECURSE "${staging}")
  find_program(livepool_conda NAMES micromamba mamba conda NO_CACHE)
  if(livepool_conda)
    message(STATUS "Fetching cpp-httplib ${version} from conda-forge")
    execute_process(OUTPUT_QUIET COMMAND "${livepool_conda}" create --yes --quiet --no-deps
      --prefix "${staging}" --override-channels --channel conda-forge cpp-httplib=${version})
  endif()
  if(NOT EXISTS "${fetched}")
    message(STATUS "Fetching ${url}")
    file(DOWNLOAD ${url} "${fetched}" TLS_VERIFY ON INACTIVITY_TIMEOUT 30 STATUS outcome)
  endif()
  if(EXISTS "${fetched}")
    file(SHA256 "${fetched}" actual)
  endif()
  if(NOT actual STREQUAL sha256)
    message(FATAL_ERROR "Could not fetch cpp-httplib ${version} with SHA-256 ${sha256} (${outcome}). "
      "Download ${url} and pass -DLIVEPOOL_HTTPLIB_HEADER=<its path>, or -DLIVEPOOL_ADMIN=OFF.")
  endif()
  file(COPY_FILE "${fetched}" "${header}")
  file(REMOVE_RECURSE "${staging}")
endfunction()

function(livepool_find_httplib)
  set(usable TRUE)
  if(LIVEPOOL_HTTPLIB_HEADER)
    livepool_httplib_is_usable(usable "${LIVEPOOL_HTTPLIB_HEADER}")
    if(NOT usable)
      message(FATAL_ERROR "${LIVEPOOL_HTTPLIB_HEADER} is not the whole httplib.h of cpp-httplib "
        "${livepool_httplib_version}. Name that version's, or unset LIVEPOOL_HTTPLIB_HEADER to have it fetched.")
    endif()
    return()
  endif()
  find_file(livepool_header httplib.h VALIDATOR livepool_httplib_is_usable NO_CACHE)
  if(NOT livepool_header)
    set(livepool_header "${PROJECT_BINARY_DIR}/httplib/httplib.h")
    livepool_httplib_is_usable(usable "${livepool_header}")
    if(NOT usable)
      livepool_fetch_httplib("${livepool_header}")
    endif()
  endif()
  set(LIVEPOOL_HTTPLIB_HEADER "${livepool_header}" PARENT_SCOPE)
endfunction()

livepool_find_httplib()
