# Stands for AMD's compiler, which links LLVM statically.
add_executable(static-opt EXCLUDE_FROM_ALL Inputs/static_opt.cpp)
set_target_properties(static-opt PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(static-opt SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(static-opt PRIVATE -O0 -g0 -fno-rtti)
target_link_options(static-opt PRIVATE -fuse-ld=lld)
target_link_libraries(static-opt PRIVATE LLVMPasses LLVMIRReader LLVMBitWriter LLVMLinker
  $<TARGET_NAME_IF_EXISTS:LLVMPlugins>)

add_library(plugin_for_static_llvm MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hipsan_plugin>)
set_target_properties(plugin_for_static_llvm PROPERTIES
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(LLVM_LINK_LLVM_DYLIB)
  hipsan_carry_c_api(plugin_for_static_llvm)
endif()
