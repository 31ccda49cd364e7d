configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# A directory with a CMakeLists.txt builds programs for its tests, which find
# them on PATH.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
