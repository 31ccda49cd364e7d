# hipsan_sanitize(TARGET [FLAG...]) checks a target's device code. The flags are
# hipsan-cc's: -fsanitize=address checks host code too, and -fgpu-rdc must be
# repeated here if the target uses it.

get_filename_component(hipsan_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/hipsan" ABSOLUTE)
if(NOT TARGET hipsan::hipsan)
  add_executable(hipsan::hipsan IMPORTED GLOBAL)
  set_target_properties(hipsan::hipsan PROPERTIES IMPORTED_LOCATION "${hipsan_EXECUTABLE}")
endif()

function(_hipsan_flags result)
  get_target_property(hipsan hipsan::hipsan IMPORTED_LOCATION)
  execute_process(COMMAND "${hipsan}" flags ${ARGN} RESULT_VARIABLE failed
    OUTPUT_VARIABLE flags ERROR_VARIABLE message OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    message(FATAL_ERROR "${message}")
  endif()
  # A comma would end a generator expression's argument.
  string(REPLACE "," "$<COMMA>" flags "${flags}")
  set(${result} "SHELL:${flags}" PARENT_SCOPE)
endfunction()

function(hipsan_sanitize target)
  set(request ${ARGN})
  if(CMAKE_HIP_COMPILER_ROCM_ROOT)
    list(APPEND request "--rocm-path=${CMAKE_HIP_COMPILER_ROCM_ROOT}")
  elseif(hip_INCLUDE_DIR)
    list(APPEND request "--rocm-path=${hip_INCLUDE_DIR}/..")
  endif()

  set(clang "")
  foreach(language CXX HIP)
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
      set(clang "--compiler=${CMAKE_${language}_COMPILER}")
      _hipsan_flags(flags --compile "${clang}" ${request})
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flags}>")
    endif()
  endforeach()
  if(NOT clang)
    message(FATAL_ERROR "hipsan_sanitize(${target}) needs clang as CMAKE_HIP_COMPILER, or as "
                        "CMAKE_CXX_COMPILER with hip::device")
  endif()
  _hipsan_flags(flags --link "${clang}" ${request})
  target_link_options(${target} PUBLIC "$<1:${flags}>")
endfunction()
