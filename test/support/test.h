// What every HIP test program needs.
#ifndef HIPSAN_TEST_H
#define HIPSAN_TEST_H

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

// Status 3 tells a failed test from a report, which exits with 1.
#define EXPECT(condition)                                                     \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: FAILED: %s\n", __FILE__, __LINE__, #condition); \
      _Exit(3);                                                               \
    }                                                                         \
  } while (0)

#define OK(call) EXPECT((call) == hipSuccess)

// In main: whether the first argument picks this scenario.
#define SCENARIO(name) (argc > 1 && !strcmp(argv[1], name))

#endif
