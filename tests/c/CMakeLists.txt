# The C tests and fuzz targets. tests/embedding/test_c_core.py builds and runs them.
cmake_minimum_required(VERSION 3.21)
project(pybpe_tests LANGUAGES C)

option(EMULATE_AVX512 "Run the AVX-512 code through SIMDe" OFF)
option(SANITIZE_MEMORY "Use ASan and UBSan, and build the fuzz targets; needs Clang" OFF)
set(PYBPE_PCRE2 ON CACHE STRING "")
set(CMAKE_C_STANDARD 11)
add_compile_definitions(PYBPE_CHECK_INVARIANTS)

if(SANITIZE_MEMORY)
  add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link
    -fno-sanitize-coverage=stack-depth)
  add_link_options(-fsanitize=address,undefined)
endif()

get_filename_component(core ../../csrc ABSOLUTE)
add_subdirectory(${core} pybpe EXCLUDE_FROM_ALL)

if(EMULATE_AVX512)
  file(GLOB emulated ${core}/*/*avx512.c ${core}/base/cpu.c)
  set_property(SOURCE ${emulated} TARGET_DIRECTORY pybpe_objects PROPERTY COMPILE_OPTIONS
    -march=x86-64-v3 -Wno-psabi -include ${PROJECT_SOURCE_DIR}/emulate_avx512.h)
endif()

add_library(support STATIC support.c)
target_link_libraries(support PUBLIC pybpe::pybpe)
target_include_directories(support PRIVATE ${core} PUBLIC .)
target_compile_options(support PUBLIC -Wall -Wextra)
target_compile_definitions(support PUBLIC
  FIXTURE_FOLDER="${PROJECT_SOURCE_DIR}/../fixtures" WITH_PCRE2=$<BOOL:${PYBPE_PCRE2}>)

foreach(test allocation arguments bound encoding files hashing interruption threads training
             transcoding)
  add_executable(${test} ${test}.c)
  target_link_libraries(${test} PRIVATE support)
endforeach()
foreach(test hashing threads transcoding) # these look inside the library
  target_include_directories(${test} PRIVATE ${core})
endforeach()

if(SANITIZE_MEMORY)
  foreach(target decode encode load train)
    add_executable(fuzz_${target} fuzz/${target}.c)
    target_link_libraries(fuzz_${target} PRIVATE support -fsanitize=fuzzer)
  endforeach()
endif()
