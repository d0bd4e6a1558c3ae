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

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(all_instruction_sets baseline avx2 avx512)
else()
  set(all_instruction_sets baseline)
endif()
set(GRAMFIT_INSTRUCTION_SETS "${all_instruction_sets}" CACHE STRING "The core modules to build")

set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -mpclmul)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
# Compensated arithmetic needs every rounding to happen where it is written.
set(common_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cpp/bindings/cpu\\.cpp$")

# One module for each instruction set: within one shared object the linker would keep a single
# copy of each inline function, and an old CPU could be handed the AVX-512 one.
foreach(instruction_set IN LISTS GRAMFIT_INSTRUCTION_SETS)
  set(module _${instruction_set})
  pybind11_add_module(${module} NO_EXTRAS ${core_sources})
  set(flags ${common_flags} ${flags_${instruction_set}})
  if(MSVC)
    list(TRANSFORM flags PREPEND /clang:)
  endif()
  target_compile_options(${module} PRIVATE ${flags})
  target_compile_definitions(${module} PRIVATE EIGEN_MPL2_ONLY)
  set_property(SOURCE cpp/bindings/module.cpp PROPERTY COMPILE_DEFINITIONS
               GRAMFIT_MODULE=$<TARGET_PROPERTY:NAME>)
  target_include_directories(${module} PRIVATE cpp)
  target_link_libraries(${module} PRIVATE Eigen3::Eigen Threads::Threads)
  install(TARGETS ${module} DESTINATION gramfit/_core)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpp/bindings/cpu.cpp)
install(TARGETS _cpu DESTINATION gramfit/_core)
