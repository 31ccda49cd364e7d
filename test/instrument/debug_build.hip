// An NVIDIA build with -O0 -g gets through ptxas, which full debug information
// for an inlined and optimized copy would crash.
// REQUIRES: compiler, cuda
// RUN: hipsan-cc -Xarch_device -fsanitize=address -O0 -g --offload-arch=sm_90 --offload-device-only -c %s -o %t.o
// RUN: grep -c 'for_each_index.*__asan' %t.o
#include <hip/hip_runtime.h>

struct Position {
  const double *borrowed;
  double *out;
  __device__ const double *steps() const { return borrowed; }
  __device__ void operator()(int i) const {
    double step = steps()[i % 2];
    out[i] = step * (i / 2);
  }
};

template <class Body>
__global__ void for_each_index(Body body) { body(threadIdx.x); }

void launch(Position body) { for_each_index<<<1, 20>>>(body); }
