cmake_minimum_required(VERSION 3.20)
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

find_package(LLVM REQUIRED CONFIG)
include(cmake/Sdk.cmake)

add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(_GNU_SOURCE)
include_directories(include lib)

foreach(part device-rtl lib/proof lib/instrument lib/runtime lib/cpu lib/driver)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
option(BUILD_TESTING "Build the tests' programs" ON)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
include(cmake/Install.cmake)
