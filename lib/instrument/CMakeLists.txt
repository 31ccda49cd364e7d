file(GLOB sources CONFIGURE_DEPENDS *.c describe/*.c bridge/*.cpp)
add_library(hipsan_plugin MODULE ${sources})
target_include_directories(hipsan_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set(device_rtl ${PROJECT_BINARY_DIR}/device-rtl)
add_dependencies(hipsan_plugin hipsan_device_rtl)
set_source_files_properties(library.c PROPERTIES
  COMPILE_DEFINITIONS HIPSAN_DEVICE_RTL_DIR="${device_rtl}"
  OBJECT_DEPENDS "${device_rtl}/amdgcn.bc;${device_rtl}/nvptx64.bc")
target_compile_options(hipsan_plugin PRIVATE -Wno-missing-field-initializers)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(hipsan_plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
# The bridge only forwards calls, and its headers take long to optimize.
target_compile_options(hipsan_plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1 -g0 -fno-exceptions>)
set_target_properties(hipsan_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME hipsan-llvm${LLVM_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hipsan)

# A compiler that links LLVM statically, as AMD's does, has only the objects
# that it uses, which leaves out most of the C API. The plugin then carries them.
function(hipsan_carry_c_api plugin)
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/llvm-c-api)
  file(MAKE_DIRECTORY ${directory})
  foreach(part Core/Core Core/DebugInfo Target/Target Analysis/Analysis
               BitReader/BitReader BitWriter/BitWriter Linker/LinkModules)
    cmake_path(GET part PARENT_PATH library)
    cmake_path(GET part FILENAME name)
    add_custom_command(OUTPUT ${directory}/${name}.cpp.o WORKING_DIRECTORY ${directory}
      COMMAND ${CMAKE_AR} x $<TARGET_FILE:LLVM${library}> ${name}.cpp.o VERBATIM)
    target_sources(${plugin} PRIVATE ${directory}/${name}.cpp.o)
  endforeach()
  # Only the functions that the plugin calls stay: the others need more of LLVM.
  file(CONFIGURE OUTPUT ${directory}/exports CONTENT "{ global: llvmGetPassPluginInfo; local: *; };")
  target_link_options(${plugin} PRIVATE LINKER:--gc-sections LINKER:--version-script=${directory}/exports)
endfunction()
if(NOT LLVM_LINK_LLVM_DYLIB)
  hipsan_carry_c_api(hipsan_plugin)
endif()
