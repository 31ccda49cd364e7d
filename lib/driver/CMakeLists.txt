find_library(HIPSAN_LIBIBERTY NAMES iberty REQUIRED)

add_library(hipsan_driver STATIC support.c toolchain.c request.c clang_flags.c)
target_link_libraries(hipsan_driver PUBLIC ${HIPSAN_LIBIBERTY})
target_compile_definitions(hipsan_driver
  PUBLIC HIPSAN_VERSION="${PROJECT_VERSION}"
  PRIVATE HIPSAN_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang++"
          HIPSAN_LLVM_MAJOR="${LLVM_VERSION_MAJOR}")

add_executable(hipsan-cc hipsan_cc.c)
target_link_libraries(hipsan-cc PRIVATE hipsan_driver)

add_executable(hipsan_tool hipsan.c run.c flags.c info.c)
set_target_properties(hipsan_tool PROPERTIES OUTPUT_NAME hipsan)
target_link_libraries(hipsan_tool PRIVATE hipsan_driver)
target_sources(hipsan_tool PRIVATE
  report.c report_merge.c report_options.c report_sarif.c)
target_link_libraries(hipsan_tool PRIVATE hipsan_record)

set(private_directory ${PROJECT_BINARY_DIR}/lib/hipsan)
configure_file(wavefront_size.h ${private_directory}/ COPYONLY)
file(CONFIGURE OUTPUT ${private_directory}/libhipsan_gcc_asan.a
  CONTENT "INPUT(-l:asan-defaults.o -lasan)\n")

# These go into users' programs, so none of this build's flags may reach them.
function(add_user_object name source)
  add_custom_command(OUTPUT ${private_directory}/${name}.o DEPENDS ${source}
    COMMAND ${CMAKE_C_COMPILER} -c -O1 -fPIC -ffreestanding -Wall -Wextra -Werror ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${private_directory}/${name}.o
    VERBATIM)
  add_custom_target(hipsan-${name} ALL DEPENDS ${private_directory}/${name}.o)
endfunction()
add_user_object(asan-defaults asan_defaults.c)
add_user_object(asan-defaults-wrap asan_defaults.c -DHIPSAN_WRAP)
add_user_object(cuda-registration cuda_registration.c)

add_library(hipsan_version_guard MODULE version_guard.c)
target_compile_definitions(hipsan_version_guard PRIVATE HIPSAN_LLVM_MAJOR="${LLVM_VERSION_MAJOR}")
set_target_properties(hipsan_version_guard PROPERTIES
  PREFIX "" OUTPUT_NAME hipsan-llvm${LLVM_VERSION_MAJOR}-guard
  LIBRARY_OUTPUT_DIRECTORY ${private_directory})
