#include "cpu/settings.h"
#include "cpu/support.h"

#include <ctype.h>
#include <hip/hip_version.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static Settings values;

static char *read_text(const char *name) {
  const char *text = getenv(name) ?: "";
  while (isspace((unsigned char)*text))
    ++text;
  size_t length = strlen(text);
  while (length && isspace((unsigned char)text[length - 1]))
    --length;
  return length ? format("%.*s", (int)length, text) : NULL;
}

static uint64_t read_number(const char *name, uint64_t fallback, uint64_t low,
                            uint64_t high) {
  char *text = read_text(name), *end;
  if (!text)
    return fallback;
  uint64_t number = strtoull(text, &end, 10);
  if (*end || number < low || number > high)
    fatal("%s is '%s', but must be a number from %lu to %lu", name, text, low,
          high);
  free(text);
  return number;
}

static void read_settings(void) {
  cpu_set_t cores;
  uint64_t core_count = sched_getaffinity(0, sizeof cores, &cores)
                            ? sysconf(_SC_NPROCESSORS_ONLN)
                            : CPU_COUNT(&cores);
  uint64_t host_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;
  values = (Settings){
      .devices = read_number("HIPSAN_CPU_DEVICES", 1, 0, MAX_DEVICES),
      .memory_mb = read_number("HIPSAN_CPU_MEMORY_MB", host_mb, 1, 1 << 24),
      .threads = read_number("HIPSAN_CPU_THREADS", core_count, 1, 4096),
      .cache_mb = read_number("HIPSAN_CPU_CACHE_MB", 512, 0, 1 << 24),
      .deadlock_seconds =
          read_number("HIPSAN_CPU_DEADLOCK_SECONDS", 10, 1, 1 << 24),
      .hip_major = read_number("HIPSAN_CPU_HIP_MAJOR", HIP_VERSION_MAJOR, 6, 7),
      .arch = read_text("HIPSAN_CPU_ARCH"),
      .cache_dir = read_text("HIPSAN_CPU_CACHE_DIR")};
}

const Settings *settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return &values;
}
