// The CPU device's environment variables, listed in docs/cpu-device.md.
#ifndef HIPSAN_CPU_SETTINGS_H
#define HIPSAN_CPU_SETTINGS_H

#include <stdint.h>

#define MAX_DEVICES 16

typedef struct {
  uint64_t devices, memory_mb, threads, cache_mb, deadlock_seconds, hip_major;
  const char *arch, *cache_dir; // null unless set
} Settings;

const Settings *settings(void);

#endif
