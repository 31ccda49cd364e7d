set(cpu_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hipsan/cpu)
set(cpu_install_dir lib/hipsan/cpu)

file(GLOB builtin_sources CONFIGURE_DEPENDS builtins/*.c)
foreach(source ${builtin_sources})
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang -c -emit-llvm -O2 -fPIC
            -Wall -Wextra -Werror -fno-math-errno -fno-strict-aliasing
            -fno-unroll-loops -fno-vectorize -fno-slp-vectorize
            -fno-asynchronous-unwind-tables -fno-stack-protector
            -I${PROJECT_SOURCE_DIR}/lib ${source} -o ${name}.bc
    DEPENDS ${source} builtins/builtins.h block.h)
  list(APPEND builtin_parts ${name}.bc)
endforeach()
set(builtins ${CMAKE_CURRENT_BINARY_DIR}/builtins.bc)
add_custom_command(
  OUTPUT ${builtins}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${builtin_parts} -o ${builtins}
  DEPENDS ${builtin_parts})

file(GLOB compiler_sources CONFIGURE_DEPENDS compiler/*.c)
add_executable(hipsan-cpu-compile ${compiler_sources} support.c)
set_source_files_properties(compiler/intrinsics.c PROPERTIES
  OBJECT_DEPENDS ${builtins}
  COMPILE_DEFINITIONS BUILTINS_BITCODE="${builtins}")
target_include_directories(hipsan-cpu-compile SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
llvm_map_components_to_libnames(compiler_libraries
  BitReader IRReader Linker Passes X86AsmParser X86CodeGen)
if(TARGET LLVM)
  set(compiler_libraries LLVM)
endif()
target_link_libraries(hipsan-cpu-compile PRIVATE ${compiler_libraries})
set_target_properties(hipsan-cpu-compile PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${cpu_dir}
  LINKER_LANGUAGE CXX
  INSTALL_RPATH_USE_LINK_PATH ON)

# Every export gets a weak stub, which an implementation overrides.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.map)
file(READ exports.map exports)
string(REPLACE ";" "," exports "${exports}")
string(REGEX MATCHALL "[A-Za-z0-9_]+," exports "${exports}")
list(TRANSFORM exports REPLACE "(.*)," "STUB(\\1)\n")
list(JOIN exports "" stubs)
file(CONFIGURE OUTPUT stubs.inc CONTENT "${stubs}")

file(GLOB device_sources CONFIGURE_DEPENDS api/*.c engine/*.c)
add_library(hipsan_cpu SHARED ${device_sources} settings.c support.c)
target_compile_definitions(hipsan_cpu PRIVATE __HIP_PLATFORM_AMD__)
target_compile_options(hipsan_cpu PRIVATE -Wno-deprecated-declarations)
target_include_directories(hipsan_cpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(hipsan_cpu SYSTEM PRIVATE ${HIPSAN_ROCM}/include)
target_link_libraries(hipsan_cpu PRIVATE elf iberty xxhash zstd)
# -Bsymbolic: one entry point calling another must not reach an interposer.
target_link_options(hipsan_cpu PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(hipsan_cpu PROPERTIES
  OUTPUT_NAME amdhip64
  SOVERSION 6
  LIBRARY_OUTPUT_DIRECTORY ${cpu_dir}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(hipsan_cpu hipsan-cpu-compile)

install(TARGETS hipsan_cpu hipsan-cpu-compile
  LIBRARY DESTINATION ${cpu_install_dir}
  RUNTIME DESTINATION ${cpu_install_dir})

# Programs built with ROCm 7 ask for this name.
file(MAKE_DIRECTORY ${cpu_dir})
file(CREATE_LINK libamdhip64.so.6 ${cpu_dir}/libamdhip64.so.7 SYMBOLIC)
install(FILES ${cpu_dir}/libamdhip64.so.7 DESTINATION lib/hipsan/cpu)
