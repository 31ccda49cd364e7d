// A plain program has started the GPU runtime, and then loads checked code.
// RUN: %cc -O2 -shared -fPIC %S/Inputs/plugin.hip -o %t.so
// RUN: %cc_plain -O2 %s -o %t
// RUN: env PLUGIN=%t.so %scenarios %run_bare %t
// With hipsan preloaded, loaded pointers are checked too.
// RUN: env PLUGIN=%t.so not %run_preloaded %t bug LOADED 2>&1 | FileCheck %s --check-prefix=PRELOADED
// RUN: env PLUGIN=%t.so %run_preloaded %t twin ARGUMENT LOADED REALLOCATED RELOADED CAPTURED 2>&1 | not grep -v PyTorch
// The allocator is known by its library's name.
// RUN: mkdir -p %t.dir && cp %t.so %t.dir/libc10_hip.so
// RUN: env PLUGIN=%t.dir/libc10_hip.so %run_bare %t twin ARGUMENT 2>&1 | FileCheck %s --check-prefix=CACHING
// RUN: env PLUGIN=%t.dir/libc10_hip.so %run_preloaded %t twin ARGUMENT 2>&1 | not grep 'allocator is on'
// CACHING: hipsan: PyTorch's caching allocator is on
#include "scenario.h"

#include <dlfcn.h>

struct Plugin {
  void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
  ~Plugin() { dlclose(library); }
  void run(char *pointer, char **table, long offset, hipStream_t stream = 0) {
    EXPECT(library);
    EXPECT(!((int (*)(char *, char **, long, hipStream_t))dlsym(library, "plugin_run"))(pointer, table, offset, stream));
  }
};

CASE(ARGUMENT) {
  // ARGUMENT: ERROR: AddressSanitizer: out-of-bounds
  // ARGUMENT: 0 bytes after a 100-byte device allocation
  char *block = allocate(100);
  Plugin().run(block, nullptr, 99 + bug);
}

CASE(LOADED) {
  // LOADED-TWIN: hipsan: pointers to memory that hipsan does not know went unchecked {{[1-9]}}
  // PRELOADED: ERROR: AddressSanitizer: out-of-bounds
  char *block = allocate(100);
  Plugin().run(nullptr, stored(block), 99 + bug);
  EXPECT(byte_at(block + 99) == 1);
}

// hipsan sees none of these frees.
CASE(REALLOCATED) {
  // REALLOCATED: ERROR: AddressSanitizer: out-of-bounds
  // REALLOCATED: 0 bytes after a 20-byte device allocation
  allocate(1);
  Plugin plugin;
  for (long bytes : {100, 200, 20}) {
    char *block = allocate(bytes);
    plugin.run(block, nullptr, bytes - 1 + (bug && bytes == 20));
    OK(hipFree(block));
  }
}

CASE(RELOADED) {
  // RELOADED: ERROR: AddressSanitizer: out-of-bounds
  // RELOADED: plugin.hip:5
  char *block = allocate(100);
  for (int round = 0; round < 3; ++round)
    Plugin().run(block, nullptr, 99 + (bug && round == 2));
}

CASE(CAPTURED) {
  // CAPTURED-OPTIONS: remove_checks=0
  // CAPTURED: ERROR: AddressSanitizer: out-of-bounds
  // CAPTURED-TWIN: hipsan: a graph is captured where hipsan cannot see its replays
  char *block = allocate(100);
  hipStream_t stream = new_stream();
  Plugin plugin;
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  plugin.run(block, nullptr, 99 + bug, stream);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, stream));
  OK(hipStreamSynchronize(stream));
}
