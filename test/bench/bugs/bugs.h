// What every example bug uses.
#ifndef HIPSAN_BENCH_BUGS_H
#define HIPSAN_BENCH_BUGS_H

#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

#define CHECK(call)                                                     \
  do {                                                                  \
    if ((call) != hipSuccess) {                                         \
      fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #call); \
      exit(3);                                                          \
    }                                                                   \
  } while (0)

// The body sees `int bug`, which is 1, or 0 for the corrected program.
#define BUG(name, description)                                            \
  static void run_##name(int bug);                                        \
  static const bool has_##name = add_bug(#name, description, run_##name); \
  static void run_##name(int bug)
bool add_bug(const char *name, const char *description, void (*run)(int bug));

// Zeroed device memory, freed after the kernels that use it.
template <class T>
struct Array {
  T *data;

  explicit Array(size_t count) {
    CHECK(hipMalloc((void **)&data, count * sizeof(T)));
    CHECK(hipMemset(data, 0, count * sizeof(T)));
  }
  Array(const Array &) = delete;
  ~Array() { CHECK(hipFree(data)); }
  operator T *() const { return data; }
};

#endif
