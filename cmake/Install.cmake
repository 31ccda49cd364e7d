# Installation and packages. Every path is found from the programs' own place,
# so an installation can move.
include(CMakePackageConfigHelpers)

function(list_targets directory result)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  list(REMOVE_ITEM children ${PROJECT_SOURCE_DIR}/test)
  foreach(child ${children})
    list_targets(${child} inner)
    list(APPEND targets ${inner})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# pkg-config would merge the repeated words of the compile flags, so they go in
# a configuration file for clang.
set(checks_config ${PROJECT_BINARY_DIR}/lib/hipsan/checks.cfg)
add_custom_command(OUTPUT ${checks_config}
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DOUTPUT=${checks_config}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteClangConfig.cmake
  DEPENDS hipsan_tool hipsan_plugin cmake/WriteClangConfig.cmake VERBATIM)
add_custom_target(hipsan_clang_config ALL DEPENDS ${checks_config})
configure_file(cmake/hipsan.pc.in lib/pkgconfig/hipsan.pc @ONLY)
configure_file(cmake/hipsan-config.cmake lib/cmake/hipsan/hipsan-config.cmake COPYONLY)
write_basic_package_version_file(lib/cmake/hipsan/hipsan-config-version.cmake
  COMPATIBILITY SameMinorVersion)

list_targets(${PROJECT_SOURCE_DIR} product_targets)
add_custom_target(tools COMMENT "Everything but the tests' programs")
add_dependencies(tools ${product_targets})

foreach(target ${product_targets})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    get_target_property(directory ${target} RUNTIME_OUTPUT_DIRECTORY)
  else()
    get_target_property(directory ${target} LIBRARY_OUTPUT_DIRECTORY)
  endif()
  if(type MATCHES "EXECUTABLE|SHARED|MODULE")
    file(RELATIVE_PATH destination ${PROJECT_BINARY_DIR} ${directory})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} DESTINATION ${destination})
  endif()
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/hipsan ${PROJECT_BINARY_DIR}/lib/cmake
                  ${PROJECT_BINARY_DIR}/lib/pkgconfig
  DESTINATION lib FILES_MATCHING REGEX "\\.(a|o|h|cfg|cmake|pc)$"
  REGEX "/lib/hipsan/(rocm|cuda|hip-nvidia)$" EXCLUDE)
install(DIRECTORY include/sanitizer DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/hipsan PATTERN man EXCLUDE)
install(DIRECTORY docs/man/ DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/hipsan)

# Headers that ./dev unpacked come along, with their licences; a real ROCm stays
# where it is.
file(REAL_PATH ${HIPSAN_ROCM} rocm)
if(HIPSAN_ROCM STREQUAL "${HIPSAN_SDK}/rocm")
  install(DIRECTORY ${rocm}/ DESTINATION lib/hipsan/rocm)
else()
  install(FILES ${PROJECT_BINARY_DIR}/lib/hipsan/rocm DESTINATION lib/hipsan)
endif()
if(EXISTS ${HIPSAN_SDK}/hip-nvidia)
  install(DIRECTORY ${HIPSAN_SDK}/hip-nvidia/ DESTINATION lib/hipsan/hip-nvidia)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The hipsan project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "AddressSanitizer for HIP and CUDA kernels")
set(CPACK_PACKAGE_DESCRIPTION
    "Reports bad memory accesses in device code, on a GPU or on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(LLVM_TOOLS_BINARY_DIR MATCHES "^/usr/lib/llvm-")
  set(n ${LLVM_VERSION_MAJOR})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "clang-${n}, clang-tools-${n}, lld-${n}, libclang-rt-${n}-dev, llvm-${n}")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS rocm-llvm)
endif()
include(CPack)
