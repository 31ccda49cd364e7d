add_subdirectory(report)

# Static, like the report's libraries: a cluster node need not have it.
find_library(HIPSAN_STATIC_JUDY libJudy.a REQUIRED)

# Apart from the library, for its fuzzer.
add_library(hipsan_table STATIC table.c)

set(platform copies device functions graphs intercept launches memory
  memory_queries modules primitives graph_primitives)
list(TRANSFORM platform REPLACE ".+" "../platform/\\0.c")

add_library(hipsan SHARED
  allocations.c bounds.c captures.c classify.c device.c errors.c frees.c
  graphs.c guesses.c history.c images.c launch.c leaks.c mappings.c mirror.c modules.c
  nodes.c objects.c pools.c quarantine.c ranges.c reset.c runtime.c shadow.c
  stack_limit.c stats.c support.c watcher.c ${platform})
target_link_libraries(hipsan PRIVATE
  hipsan_report hipsan_proof hipsan_table ${HIPSAN_STATIC_JUDY})
target_link_options(hipsan PRIVATE LINKER:--exclude-libs,libJudy.a)
