// What a compiler command line, written for hipcc, asks for.
#ifndef HIPSAN_DRIVER_REQUEST_H
#define HIPSAN_DRIVER_REQUEST_H

#include "driver/support.h"

typedef struct {
  Words arguments; // the user's, as clang needs them
  Words ignore_lists;
  const char *rocm, *cuda; // roots named on the command line
  const char *linker;      // from -fuse-ld or --ld-path
  const char *language;    // in force at the end of `arguments`
  bool check_device, check_host, keeps_all_checks;
  bool is_cmake_probe; // of the libraries that this compiler links
  bool nvidia, names_gpu;
  bool has_input, has_gpu_source, names_language, names_level;
  bool device_only, stops_before_link, links_library, links_object;
  bool relocatable_device_code, static_cudart, wave64;
} Request;

// `arguments` ends with NULL, and has no program name or response file.
Request read_request(const char *const *arguments);

#endif
