cmake_minimum_required(VERSION 3.21)
project(gramfit LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "The kernels use the vector types of GCC and Clang. On Windows, use clang-cl.")
endif()

# Apple's C++ library cannot read a double, except on the newest macOS.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <charconv>
  int main(int, char** text) { double value; std::from_chars(*text, *text + 1, value); }"
  HAS_FROM_CHARS_DOUBLE)
if(NOT HAS_FROM_CHARS_DOUBLE)
  find_package(FastFloat CONFIG REQUIRED)
  link_libraries(FastFloat::fast_float)
  add_compile_definitions(GRAMFIT_FAST_FLOAT)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(all_instruction_sets baseline avx2 avx512)
else()
  set(all_instruction_sets baseline)
endif()
set(GRAMFIT_INSTRUCTION_SETS "${all_instruction_sets}" CACHE STRING "The core modules to build")
if(SKBUILD)
  set(under_pip ON)
endif()
option(GRAMFIT_FROM_SCRATCH "Make a whole build quicker, and a rebuild slower" ${under_pip})

set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -mpclmul)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
# Compensated arithmetic needs every rounding to happen where it is written.
set(common_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cpp/bindings/[^/]*$")
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/(cpu|csv)\\.cpp$")
# Last, so that its using-directive reaches no other file of a unity build.
list(APPEND binding_sources cpp/bindings/csv.cpp)

# The kernels are quick to compile, and their speed must not depend on their neighbours.
foreach(source IN LISTS core_sources)
  if(source MATCHES ".*/cpp/([^/]+)/" AND NOT CMAKE_MATCH_1 STREQUAL "kernels")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endif()
endforeach()

set(common_headers <algorithm> <array> <cmath> <functional> <memory> <optional> <span> <string>
                   <vector> ${PROJECT_SOURCE_DIR}/cpp/kernels/simd.hpp)

function(compile_for target instruction_set)
  set(flags ${common_flags} ${flags_${instruction_set}} ${ARGN})
  if(MSVC)
    list(TRANSFORM flags PREPEND /clang:)
  endif()
  target_compile_options(${target} PRIVATE ${flags})
  target_compile_definitions(${target} PRIVATE EIGEN_MPL2_ONLY)
  target_include_directories(${target} PRIVATE cpp)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen Threads::Threads)
endfunction()

# One module for each instruction set: within one shared object the linker would keep a single
# copy of each inline function, and an old CPU could be handed the AVX-512 one.
foreach(instruction_set IN LISTS GRAMFIT_INSTRUCTION_SETS)
  set(core ${instruction_set}_core)
  add_library(${core} OBJECT ${core_sources})
  compile_for(${core} ${instruction_set})
  set_target_properties(${core} PROPERTIES POSITION_INDEPENDENT_CODE ON)

  # The core's objects are linked first, so its copy of an inline function is the one kept.
  set(module _${instruction_set})
  pybind11_add_module(${module} NO_EXTRAS $<TARGET_OBJECTS:${core}> ${binding_sources})
  compile_for(${module} ${instruction_set} -O2)
  target_compile_definitions(${module} PRIVATE GRAMFIT_MODULE=${module})
  install(TARGETS ${module} DESTINATION gramfit/_core)

  # Most of the time would go on reading the same headers again.
  if(GRAMFIT_FROM_SCRATCH)
    target_precompile_headers(${core} PRIVATE ${common_headers})
    set_target_properties(${core} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpp/bindings/cpu.cpp)
if(MSVC)
  # __builtin_cpu_supports is in Clang's run-time library, which Microsoft's does not replace.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} /clang:--rtlib=compiler-rt
                          /clang:-print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(NORMAL_PATH builtins)
  target_link_libraries(_cpu PRIVATE ${builtins})
endif()
install(TARGETS _cpu DESTINATION gramfit/_core)
