// Where hipsan's own files, the compiler and the vendors' SDKs are.
#ifndef HIPSAN_DRIVER_TOOLCHAIN_H
#define HIPSAN_DRIVER_TOOLCHAIN_H

#include "driver/support.h"

// A part of the toolchain: where it is, or else how to get it.
typedef struct {
  const char *path;
  const char *remedy;
} Part;

// The part's path. Stops with its remedy if it is missing.
const char *require(Part part);

// Paths are relative to the running program, so that an installation can move.
const char *own_path(const char *relative);
Part find_own(const char *relative);
Part find_runtime(void);
Part find_cpu_device(void);

// `chosen` is what the command line named, or NULL.
Part find_clang(const char *chosen);
Part find_rocm(const char *chosen);
Part find_cuda(const char *chosen);
Part find_hip_for_nvidia(const char *rocm);
Part find_plugin(const char *clang);

// The path that a -print option gives, or NULL if clang lacks that file.
const char *ask_clang(const char *clang, const char *question);

// The processors of this machine's AMD GPUs, such as gfx942, each named once.
Words amd_gpus(void);

#endif
