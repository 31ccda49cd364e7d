cmake_minimum_required(VERSION 3.20)

if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  find_program(CMAKE_C_COMPILER NAMES clang-22 amdclang clang-21 clang-20 clang-19 clang
               PATHS /opt/rocm/bin REQUIRED)
  file(REAL_PATH ${CMAKE_C_COMPILER} clang)
  cmake_path(REPLACE_FILENAME clang clang++ OUTPUT_VARIABLE CMAKE_CXX_COMPILER)
endif()
project(hipsan VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

# The build tree has the layout of an installation.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(LLVM REQUIRED CONFIG HINTS $ENV{ROCM_PATH}/llvm /opt/rocm/llvm
  /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "${LLVM_DIR} is LLVM ${LLVM_VERSION}. Set LLVM_DIR to that of LLVM 19 or later.")
endif()
include(cmake/Sdk.cmake)

add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(_GNU_SOURCE)
include_directories(include lib)

add_subdirectory(device-rtl)
add_subdirectory(lib/proof)
add_subdirectory(lib/instrument)
add_subdirectory(lib/runtime)
add_subdirectory(lib/cpu)
add_subdirectory(lib/driver)
option(BUILD_TESTING "Build the tests' programs" ON)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
include(cmake/Install.cmake)
