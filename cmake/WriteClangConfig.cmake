# Writes what `hipsan flags --compile` prints, with paths relative to OUTPUT.
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env --unset=HIPSAN_CLANG --unset=HIP_PLATFORM --unset=ROCM_PATH
          ${BUILD}/bin/hipsan flags --compile
  OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${BUILD}/lib/hipsan/rocm rocm)
file(REAL_PATH ${BUILD} build)
separate_arguments(flags UNIX_COMMAND "${flags}")
list(JOIN flags "\n" text)
string(REPLACE "${rocm}" "<CFGDIR>/rocm" text "${text}")
string(REPLACE "${build}" "<CFGDIR>/../.." text "${text}")
file(WRITE ${OUTPUT} "${text}\n")
