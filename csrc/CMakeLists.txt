cmake_minimum_required(VERSION 3.21)

file(STRINGS include/pybpe.h version_line REGEX "define PYBPE_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(pybpe VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(MSVC)
  message(FATAL_ERROR "pybpe needs GCC or Clang; on Windows, use MinGW-w64")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(PYBPE_PCRE2 AUTO CACHE STRING "Use PCRE2 for patterns that are not built in: AUTO, ON or OFF")
option(PYBPE_INSTALL "Install pybpe with the project" ${PROJECT_IS_TOP_LEVEL})

# ---- Dependencies

find_package(Threads REQUIRED)
set(libraries Threads::Threads m)
set(static_link_flags "-pthread -lm")

if(PYBPE_PCRE2)
  find_path(PCRE2_INCLUDE_DIR pcre2.h)
  find_library(PCRE2_LIBRARY pcre2-8)
endif()
if(PYBPE_PCRE2 AND PCRE2_INCLUDE_DIR AND PCRE2_LIBRARY)
  message(STATUS "pybpe: using ${PCRE2_LIBRARY}")
  set(with_pcre2 TRUE)
  list(APPEND libraries ${PCRE2_LIBRARY})
  cmake_path(GET PCRE2_LIBRARY PARENT_PATH pcre2_folder)
  string(PREPEND static_link_flags "-L${pcre2_folder} -lpcre2-8 ")
elseif(PYBPE_PCRE2 AND NOT PYBPE_PCRE2 STREQUAL "AUTO")
  message(FATAL_ERROR "PYBPE_PCRE2 is ${PYBPE_PCRE2}, but PCRE2 was not found")
else()
  message(STATUS "pybpe: without PCRE2, so with the built-in patterns only")
endif()

# ---- The libraries

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/examples/[^/]*$")

function(pybpe_compile target)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE .)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<C_COMPILER_ID:Clang,AppleClang>:-Wcomma>)
  # Fusing a multiplication with an addition, as Clang does on Arm, would change trained scores.
  target_compile_options(${target} PRIVATE -ffp-contract=off)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  if(MINGW) # a printf that knows %zu
    target_compile_definitions(${target} PRIVATE __USE_MINGW_ANSI_STDIO=1)
  endif()
  # On Windows, GCC spills AVX registers as if the stack were aligned for them, which it is not.
  if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  if(with_pcre2)
    target_compile_definitions(${target} PRIVATE PYBPE_WITH_PCRE2=1)
    target_include_directories(${target} SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
  endif()
endfunction()

add_library(pybpe_objects OBJECT EXCLUDE_FROM_ALL)
pybpe_compile(pybpe_objects)
add_library(pybpe_static STATIC $<TARGET_OBJECTS:pybpe_objects>)
add_library(pybpe_shared SHARED)
if(WIN32) # a DLL's exports are marked in its objects, so it needs its own
  pybpe_compile(pybpe_shared)
  target_compile_definitions(pybpe_shared PRIVATE PYBPE_BUILDING_SHARED)
  target_link_options(pybpe_shared PRIVATE -static-libgcc) # or it would need MinGW's DLL beside it
else()
  target_sources(pybpe_shared PRIVATE $<TARGET_OBJECTS:pybpe_objects>)
endif()

# pybpe::pybpe is the static library, which leaves a program nothing to find at run time.
set_target_properties(pybpe_static PROPERTIES EXPORT_NAME pybpe)
set_target_properties(pybpe_shared PROPERTIES EXPORT_NAME shared
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(pybpe::pybpe ALIAS pybpe_static)
add_library(pybpe::shared ALIAS pybpe_shared)

foreach(target pybpe_static pybpe_shared)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME pybpe)
  target_link_libraries(${target} PRIVATE ${libraries})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# ---- Installing

if(PYBPE_INSTALL)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pybpe)
  install(TARGETS pybpe_static pybpe_shared EXPORT pybpe-targets)
  install(FILES include/pybpe.h TYPE INCLUDE)
  install(EXPORT pybpe-targets NAMESPACE pybpe:: DESTINATION ${package_dir})
  write_basic_package_version_file(pybpe-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES cmake/pybpe-config.cmake ${PROJECT_BINARY_DIR}/pybpe-config-version.cmake
    DESTINATION ${package_dir})

  # Relative paths keep the file right under `cmake --install --prefix`, and after a move.
  file(RELATIVE_PATH include_from_lib
    ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/pybpe.pc.in pybpe.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pybpe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
