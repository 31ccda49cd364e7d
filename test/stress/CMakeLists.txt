# The runtime again, under the host's sanitizers.
foreach(part hipsan hipsan_table hipsan_proof hipsan_report)
  get_target_property(directory ${part} SOURCE_DIR)
  get_target_property(files ${part} SOURCES)
  list(TRANSFORM files PREPEND ${directory}/)
  list(APPEND sources ${files})
endforeach()

foreach(sanitizers thread address,undefined)
  string(REGEX MATCH "^[a-z]+" name ${sanitizers})
  add_library(hipsan_${name} SHARED ${sources})
  target_compile_definitions(hipsan_${name} PRIVATE
    HIPSAN_SYMBOLIZER="../../../lib/hipsan/hipsan-symbolizer")
  target_compile_options(hipsan_${name} PRIVATE
    -O1 -fno-omit-frame-pointer -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_libraries(hipsan_${name} PRIVATE hipsan_record ${HIPSAN_STATIC_JUDY})
  target_link_options(hipsan_${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(hipsan_${name} PROPERTIES OUTPUT_NAME hipsan
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
