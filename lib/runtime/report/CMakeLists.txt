# Static throughout: a cluster node need not have any of these libraries.
foreach(name jansson iberty dw elf z lzma bz2)
  find_library(HIPSAN_STATIC_${name} lib${name}.a REQUIRED)
endforeach()

# What `hipsan report` shares with the runtime. Debian's jansson has a parser
# that cannot go into a shared library, so the runtime only writes JSON.
add_library(hipsan_record STATIC flags.c parse.c record.c text.c)
target_link_libraries(hipsan_record PUBLIC
  ${HIPSAN_STATIC_jansson} ${HIPSAN_STATIC_iberty})

add_executable(hipsan-symbolizer symbolizer.c)
target_link_libraries(hipsan-symbolizer PRIVATE
  ${HIPSAN_STATIC_dw} ${HIPSAN_STATIC_elf} ${HIPSAN_STATIC_z}
  ${HIPSAN_STATIC_lzma} ${HIPSAN_STATIC_bz2})
set_target_properties(hipsan-symbolizer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hipsan)

add_library(hipsan_report OBJECT
  depot.c describe.c ending.c findings.c hints.c output.c
  settings.c stack.c suppressions.c symbolize.c)
add_dependencies(hipsan_report hipsan-symbolizer)
target_compile_definitions(hipsan_report PRIVATE
  HIPSAN_SYMBOLIZER="hipsan/hipsan-symbolizer")
target_compile_options(hipsan_report PUBLIC -fno-omit-frame-pointer)
target_link_libraries(hipsan_report PUBLIC hipsan_record)
# The program may have its own jansson, and exit handlers must stay mapped.
target_link_options(hipsan_report INTERFACE
  LINKER:--exclude-libs,libjansson.a:libiberty.a LINKER:-z,nodelete)
