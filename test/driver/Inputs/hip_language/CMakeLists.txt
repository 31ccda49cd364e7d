cmake_minimum_required(VERSION 3.21)
project(hip_language CXX HIP)
if(NOT hip-lang_VERSION VERSION_GREATER_EQUAL 6)
  message(FATAL_ERROR "HIP '${hip-lang_VERSION}' is too old")
endif()
set_source_files_properties(../project/fill.cu PROPERTIES LANGUAGE HIP)
add_library(fill STATIC ../project/fill.cu)

add_executable(linked_by_hip ../project/main.cpp)
target_link_libraries(linked_by_hip fill)

add_executable(linked_by_cxx ../project/main.cpp)
target_link_libraries(linked_by_cxx fill)
set_target_properties(linked_by_cxx PROPERTIES LINKER_LANGUAGE CXX)
