// Pointers that the host copied to the device are guessed at launch. A guess that
// is right, stale or missing gives the same findings.
// RUN: %cc -O2 %s -o %t && %scenarios %run %t
#include "scenario.h"

struct Pair {
  char *first, *second;
};
__constant__ Pair constant_pair;

__global__ void poke_pair(const Pair *__restrict__ pair, long offset) { pair->second[offset + threadIdx.x] = pair->first[0]; }
__global__ void poke_constant(long offset) { constant_pair.second[offset + threadIdx.x] = constant_pair.first[0]; }
__global__ void redirect(Pair *pair, char *second) { pair->second = second; }

static Pair *uploaded(Pair pair) {
  Pair *copy = (Pair *)allocate(sizeof pair);
  OK(hipMemcpy(copy, &pair, sizeof pair, hipMemcpyHostToDevice));
  return copy;
}

CASE(IN_MEMORY) {
  // IN_MEMORY: ERROR: AddressSanitizer: out-of-bounds
  // IN_MEMORY: 0 bytes after a 100-byte device allocation {{[^,]*,[^,]*$}}
  poke_pair<<<1, 1>>>(uploaded({allocate(1), allocate(100)}), 99 + bug);
  OK(hipDeviceSynchronize());
}

CASE(IN_VARIABLE) {
  // IN_VARIABLE: ERROR: AddressSanitizer: out-of-bounds
  // IN_VARIABLE: 0 bytes after a 100-byte device allocation
  Pair pair = {allocate(1), allocate(100)};
  OK(hipMemcpyToSymbol(HIP_SYMBOL(constant_pair), &pair, sizeof pair));
  poke_constant<<<1, 1>>>(99 + bug);
  OK(hipDeviceSynchronize());
}

CASE(STALE) {
  // STALE: ERROR: AddressSanitizer: out-of-bounds
  // STALE: 0 bytes after a 200-byte device allocation
  Pair *pair = uploaded({allocate(1), allocate(100)});
  char *larger = allocate(200);
  redirect<<<1, 1>>>(pair, larger);
  for (int round = 0; round < 2; ++round) {
    poke_pair<<<1, 1>>>(pair, 199 + bug);
    OK(hipDeviceSynchronize());
  }
}

CASE(FREED) {
  // FREED: ERROR: AddressSanitizer: use-after-free
  char *block = allocate(100), *other = allocate(100);
  Pair *pair = uploaded({allocate(1), block});
  hipStream_t stream = new_stream();
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  poke_pair<<<1, 1, 0, stream>>>(pair, 0);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, stream));
  OK(hipFree(bug ? block : other));
  OK(hipGraphLaunch(executable, stream));
  OK(hipStreamSynchronize(stream));
}

// Vendors accept this, so reading the source must not crash.
CASE(DEVICE_SOURCE) {
  Pair *pair = uploaded({allocate(1), allocate(100)}), *copy = (Pair *)allocate(sizeof *copy);
  OK(hipMemcpy(copy, pair, sizeof *pair, hipMemcpyDefault));
  poke_pair<<<1, 1>>>(copy, 99);
  OK(hipDeviceSynchronize());
}

__global__ void poke_if_present(const Pair *__restrict__ pair) {
  if (pair->first)
    pair->first[threadIdx.x] = 1;
  pair->second[threadIdx.x] = 1;
}

// The last launch comes after the device has found the guess wrong.
CASE(WHICH_COPY) {
  // WHICH_COPY-OPTIONS: print_stats=2
  // WHICH_COPY-TWIN: poke_if_present{{.*}}: launches 3, proved 0, lean 2, checked 3
  Pair *pair = uploaded({nullptr, allocate(100)});
  poke_if_present<<<1, 1>>>(pair);
  redirect<<<1, 1>>>(pair, allocate(100));
  poke_if_present<<<1, 1>>>(pair);
  OK(hipDeviceSynchronize());
  poke_if_present<<<1, 1>>>(pair);
}
