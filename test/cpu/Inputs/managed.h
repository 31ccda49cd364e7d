#include "test.h"

// Zeroed memory that both sides can use.
template <class T>
T *managed(size_t count = 1) {
  T *memory;
  OK(hipMallocManaged(&memory, count * sizeof(T)));
  memset(static_cast<void *>(memory), 0, count * sizeof(T));
  return memory;
}

#define FINISH()                \
  do {                          \
    OK(hipGetLastError());      \
    OK(hipDeviceSynchronize()); \
  } while (0)
