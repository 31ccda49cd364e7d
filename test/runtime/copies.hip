// The ranges of copies and fills are checked before the call.
// RUN: %cc -O2 %s -o %t %link_driver && %scenarios %run %t
// RUN: %cc -O2 -DHIP_API_PER_THREAD_DEFAULT_STREAM -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.per_thread %link_driver && %scenarios %run %t.per_thread
// OPTIONS: halt_on_error=0
#include "scenario.h"

static char host[4096];

// With the bug, the vendor may or may not refuse the call.
#define TRY(call) EXPECT((call) == hipSuccess || bug)

CASE(LINEAR) {
  char *block = allocate(100), *roomy = allocate(200);
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: WRITE of size 101 in {{hip|cuda}}Memcpy
  // LINEAR: copies.hip:[[@LINE+2]]
  // LINEAR: 100-byte device allocation
  TRY(hipMemcpy(block, host, 100 + bug, hipMemcpyHostToDevice));
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: READ of size 51 in {{hip|cuda}}MemcpyAsync
  TRY(hipMemcpyAsync(host, block + 50, 50 + bug, hipMemcpyDefault, 0));
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: WRITE of size 101 in {{hip|cu}}MemcpyHtoD
  TRY(hipMemcpyHtoD((hipDeviceptr_t)block, host, 100 + bug));
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: READ of size 101 in {{hip|cu}}MemcpyDtoDAsync
  TRY(hipMemcpyDtoDAsync((hipDeviceptr_t)roomy, (hipDeviceptr_t)block, 100 + bug, 0));
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: WRITE of size 101 in {{hip|cuda}}MemcpyPeer
  TRY(hipMemcpyPeer(block, 0, roomy, 0, 100 + bug));
  // LINEAR: ERROR: AddressSanitizer: out-of-bounds
  // LINEAR: WRITE of size 1 in {{hip|cuda}}Memcpy
  TRY(hipMemcpy(block + 100, host, bug, hipMemcpyHostToDevice));
  OK(hipDeviceSynchronize());
}

CASE(PINNED_SIDE) {
  // PINNED_SIDE: ERROR: AddressSanitizer: out-of-bounds
  // PINNED_SIDE: 100-byte pinned
  void *pinned;
  OK(hipHostMalloc(&pinned, 100, 0));
  TRY(hipMemcpy(pinned, allocate(200), 100 + bug, hipMemcpyDeviceToHost));
}

CASE(FREED) {
  // FREED: ERROR: AddressSanitizer: use-after-free
  // FREED: READ of size 100 in
  // FREED: freed here:
  char *block = allocate(100);
  if (bug)
    OK(hipFree(block));
  TRY(hipMemcpy(host, block, 100, hipMemcpyDeviceToHost));
}

CASE(NOWHERE) {
  // NOWHERE: ERROR: AddressSanitizer: wild-pointer
  // NOWHERE: WRITE of size 4 in
  // NOWHERE-OPTIONS: halt_on_error=1
  TRY(hipMemcpy(bug ? (char *)(1L << 33) + (1L << 46) : allocate(4), host, 4, hipMemcpyHostToDevice));
}

CASE(FILLS) {
  char *block = allocate(100);
  // FILLS: ERROR: AddressSanitizer: out-of-bounds
  // FILLS: WRITE of size 101 in {{hip|cuda}}Memset
  TRY(hipMemset(block, 0, 100 + bug));
  // FILLS: ERROR: AddressSanitizer: out-of-bounds
  // FILLS: WRITE of size 104 in {{hip|cu}}MemsetD32Async
  TRY(hipMemsetD32Async((hipDeviceptr_t)block, 0, 25 + bug, 0));
  // FILLS: ERROR: AddressSanitizer: out-of-bounds
  // FILLS: WRITE of size 101 in {{hip|cuda}}Memset2D
  TRY(hipMemset2D(block, 32, 0, 4 + bug, 4));
  // FILLS: ERROR: AddressSanitizer: out-of-bounds
  // FILLS: WRITE of size 101 in {{hip|cuda}}Memset3D
  TRY(hipMemset3D(make_hipPitchedPtr(block, 32, 32, 2), 0, make_hipExtent(4 + bug, 2, 2)));
  OK(hipDeviceSynchronize());
}

CASE(ROWS) {
  char *block = allocate(100);
  // ROWS: ERROR: AddressSanitizer: out-of-bounds
  // ROWS: WRITE of size 101 in {{hip|cuda}}Memcpy2D
  TRY(hipMemcpy2D(block, 32, host, 8, 4 + bug, 4, hipMemcpyHostToDevice));
  // ROWS: ERROR: AddressSanitizer: out-of-bounds
  // ROWS: READ of size 36 in {{hip|cuda}}Memcpy3D
  hipMemcpy3DParms copy = {};
  copy.srcPtr = make_hipPitchedPtr(block, 32, 32, 2);
  copy.srcPos = make_hipPos(bug, 0, 1);
  copy.dstPtr = make_hipPitchedPtr(host, 32, 32, 2);
  copy.extent = make_hipExtent(4, 2, 1);
  copy.kind = decltype(copy.kind)(hipMemcpyDeviceToHost);
  TRY(hipMemcpy3D(&copy));
  // ROWS: ERROR: AddressSanitizer: out-of-bounds
  // ROWS: WRITE of size 101 in {{hipMemcpyParam2D|cuMemcpy2D}}
  hip_Memcpy2D rows = {};
  rows.srcMemoryType = decltype(rows.srcMemoryType)(1);
  rows.srcHost = host;
  rows.dstMemoryType = decltype(rows.dstMemoryType)(2);
  rows.dstDevice = (hipDeviceptr_t)block;
  rows.srcPitch = rows.dstPitch = 32;
  rows.WidthInBytes = 4 + bug;
  rows.Height = 4;
  TRY(hipMemcpyParam2D(&rows));
}

__constant__ int weights[10];

CASE(SYMBOLS) {
  // SYMBOLS: ERROR: AddressSanitizer: out-of-bounds
  // SYMBOLS: WRITE of size 41 in {{hip|cuda}}MemcpyToSymbol
  // SYMBOLS: 40-byte constant variable 'weights'
  TRY(hipMemcpyToSymbol(HIP_SYMBOL(weights), host, 40 + bug));
  // SYMBOLS: ERROR: AddressSanitizer: out-of-bounds
  // SYMBOLS: READ of size 4 in {{hip|cuda}}MemcpyFromSymbolAsync
  TRY(hipMemcpyFromSymbolAsync(host, HIP_SYMBOL(weights), 4, 36 + bug, hipMemcpyDeviceToHost, 0));
  OK(hipDeviceSynchronize());
}

CASE(NODES) {
  hipGraph_t graph;
  hipGraphNode_t node;
  OK(hipGraphCreate(&graph, 0));
  // NODES: ERROR: AddressSanitizer: out-of-bounds
  // NODES: WRITE of size 101 in {{hip|cuda}}GraphAddMemcpyNode1D
  TRY(hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, allocate(100), allocate(200), 100 + bug, hipMemcpyDeviceToDevice));
  // NODES: ERROR: AddressSanitizer: out-of-bounds
  // NODES: WRITE of size 104 in {{hip|cuda}}GraphAddMemsetNode
  hipMemsetParams fill = {};
  fill.dst = allocate(100);
  fill.elementSize = 4;
  fill.width = 25 + bug;
  fill.height = 1;
  TRY(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
}

CASE(KERNELS_COME_FIRST) {
  // KERNELS_COME_FIRST: ERROR: AddressSanitizer: out-of-bounds
  // KERNELS_COME_FIRST: in kernel poke
  // KERNELS_COME_FIRST: the copy has returned
  char *block = allocate(100);
  poke<<<1, 1>>>(block, 99 + bug);
  OK(hipMemcpy(host, block, 100, hipMemcpyDeviceToHost));
  if (bug)
    fputs("the copy has returned\n", stderr);
}
