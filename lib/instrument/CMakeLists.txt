file(GLOB sources CONFIGURE_DEPENDS *.c bridge/*.cpp)
add_library(hipsan_plugin MODULE ${sources})
target_include_directories(hipsan_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(hipsan_plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
# The bridge only forwards calls, and its headers take long to optimize.
target_compile_options(hipsan_plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1 -g0 -fno-exceptions>)
set_target_properties(hipsan_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME hipsan-llvm${LLVM_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hipsan)
