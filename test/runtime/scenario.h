// A program of scenarios, each with a bug that can be switched off. The script
// `scenarios` runs them.
#ifndef HIPSAN_TEST_SCENARIO_H
#define HIPSAN_TEST_SCENARIO_H

#include "test.h"

#include <vector>

// 1 in a run that must be reported, 0 in its silent twin.
static int bug;

struct Scenario {
  const char *name;
  void (*run)();
};
static std::vector<Scenario> scenarios;

#define CASE(name)                                                           \
  static void name();                                                        \
  static const bool has_##name = (scenarios.push_back({#name, name}), true); \
  static void name()

// For what this device cannot do.
#define NEEDS(condition, reason)       \
  do {                                 \
    if (!(condition)) {                \
      printf("SKIPPED: %s\n", reason); \
      return;                          \
    }                                  \
  } while (0)

#ifdef __HIP_PLATFORM_NVIDIA__
const bool on_nvidia = true;
#else
const bool on_nvidia = false;
#endif

__global__ void poke(char *pointer, long offset) { pointer[offset] = 1; }
__global__ void poke_loaded(char *const *table, long offset) { (*table)[offset] = 1; }

inline char *allocate(size_t bytes) {
  char *block;
  OK(hipMalloc((void **)&block, bytes));
  return block;
}

inline hipStream_t new_stream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

// Device memory that holds `pointer`.
inline char **stored(void *pointer) {
  char **table = (char **)allocate(sizeof pointer);
  OK(hipMemcpy(table, &pointer, sizeof pointer, hipMemcpyHostToDevice));
  OK(hipDeviceSynchronize());
  return table;
}

// Writes one byte through a kernel argument, and then through a loaded pointer.
inline void touch(void *pointer, long offset) {
  char **table = stored(pointer);
  poke<<<1, 1>>>((char *)pointer, offset);
  poke_loaded<<<1, 1>>>(table, offset);
  OK(hipDeviceSynchronize());
  OK(hipFree(table));
}

// Touches the last byte, or with the bug the one after it.
inline void touch_end(void *pointer, size_t bytes) { touch(pointer, bytes - 1 + bug); }

inline char byte_at(const void *pointer) {
  char value;
  OK(hipMemcpy(&value, pointer, 1, hipMemcpyDefault));
  return value;
}

inline int attribute(hipDeviceAttribute_t which) {
  int value;
  OK(hipDeviceGetAttribute(&value, which, 0));
  return value;
}

// Usage: PROGRAM lists the scenarios; PROGRAM bug|twin NAME... runs them.
int main(int argc, char **argv) {
  bug = SCENARIO("bug");
  for (const Scenario &scenario : scenarios) {
    if (argc == 1)
      puts(scenario.name);
    for (int index = 2; index < argc; ++index)
      if (!strcmp(argv[index], scenario.name))
        scenario.run();
  }
}

#endif
