# Generated at build time, so that a kit can compile it before any test runs.
set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/signatures.hip)
add_custom_command(
  OUTPUT ${program}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/generate.py 1 40 ${program}
  DEPENDS generate.py)
add_custom_target(signatures ALL DEPENDS ${program})
