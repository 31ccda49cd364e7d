// All that the runtime needs from a vendor. lib/platform implements it.
#ifndef HIPSAN_RUNTIME_PLATFORM_H
#define HIPSAN_RUNTIME_PLATFORM_H

#include "runtime/report/finding.h"
#include "runtime/support.h"

// HIP, the CUDA runtime and the CUDA driver number these alike.
typedef int Status;
enum {
  STATUS_SUCCESS = 0,
  STATUS_INVALID_VALUE = 1,
  STATUS_OUT_OF_MEMORY = 2,
  STATUS_SHUT_DOWN = 4,
  STATUS_INVALID_DEVICE_POINTER = 17,
  STATUS_NOT_SUPPORTED = 801
};
#define STREAM_LEGACY ((void *)1)
#define STREAM_PER_THREAD ((void *)2)

typedef struct {
  uint32_t x, y, z;
} Dim3;

static inline uint64_t volume(Dim3 size) {
  return (uint64_t)size.x * size.y * size.z;
}

// A kernel is named by a host stub, or else by a module's function handle.
typedef struct {
  const void *address;
  bool is_handle;
} Function;

typedef struct {
  Function function;
  Dim3 grid, block;
  uint64_t shared_bytes;
  void **arguments, **extra;
} KernelCall;

// A vendor's limits and habits.
typedef struct {
  bool registers_limit_blocks; // so each kernel also has a compact copy
  uint32_t allocation_granule;
  const char *pinned_free_advice;
  void *end_of_extra; // ends the `extra` list of a module launch
} PlatformTraits;
const PlatformTraits *platform_traits(void);

// False if the program's other libraries reach the vendor without hipsan.
bool platform_is_interposed(void);

// The runtime's own calls go in a scope, which selects the device, leaves the
// thread's last error as it was and is legal while streams are captured.
typedef struct {
  Status last_error;
  int program_device, capture_mode;
} PlatformScope;
PlatformScope platform_enter(int device);
void platform_leave(PlatformScope scope);

// These need no scope, but only before a call of the program's is passed on:
// in HIP 6 every call, even a successful one, sets the last error.
Status platform_last_error(void);
// Forgets a failure of hipsan's own, given the last error before it.
void platform_restore_error(Status before);
int platform_device_count(void);
int platform_current_device(void);           // negative if there is none
int platform_device_of_stream(void *stream); // likewise
bool platform_is_capturing(void *stream);

typedef struct {
  uint64_t base, bytes;
  MemoryKind memory;
  int device;
} VendorAllocation;
bool platform_describe(uint64_t address, VendorAllocation *allocation);

bool platform_reaches_pageable_memory(int device);
int platform_multiprocessors(int device);
Status platform_synchronize(void);
uint64_t platform_stack_limit(void); // 0 if there is none
bool platform_set_stack_limit(uint64_t bytes);

// Memory and copies, on the current device.
uint64_t platform_allocate(uint64_t bytes); // 0 on failure
Status platform_free(uint64_t address, MemoryKind memory);
Status platform_free_in_order(uint64_t address, void *stream);
uint64_t platform_map_host_memory(void *memory, uint64_t bytes);
void platform_unmap_host_memory(void *memory);
void *platform_create_stream(void);
void platform_destroy_stream(void *stream);
bool platform_upload(uint64_t to, const void *from, uint64_t bytes,
                     void *stream);
bool platform_download(void *to, uint64_t from, uint64_t bytes, void *stream);
bool platform_wait(void *stream);

// Fat binaries, modules and kernels. A failure gives 0 or NULL.
void platform_register_function(void *binary, const void *stub,
                                const char *name);
void platform_register_variable(void *binary, const void *stub,
                                const char *name);
uint64_t platform_variable_address(const void *stub);
uint64_t platform_module_variable(void *module, const char *name);
void *platform_module_function(void *module, const char *name);
void *platform_handle_of_stub(const void *stub);
uint32_t platform_max_threads(Function function);
int platform_resident_blocks(Function function, int threads,
                             uint64_t shared_bytes);

// Graphs.
typedef enum {
  NODE_KERNEL,
  NODE_CHILD_GRAPH,
  NODE_ALLOCATION,
  NODE_FREE,
  NODE_COPY,
  NODE_FILL,
  NODE_CONDITIONAL,
  NODE_OTHER
} NodeKind;

typedef struct {
  uint64_t address, bytes;
} Range;

// The caller frees the array.
void **platform_graph_nodes(void *graph, size_t *count);
NodeKind platform_node_kind(void *node);
void *platform_child_graph(void *node);
// What an allocation node provides, a free node frees (0 bytes), a fill writes,
// or a copy writes and then reads. Unused ranges are zero.
void platform_node_ranges(void *node, NodeKind kind, Range ranges[2]);
bool platform_get_kernel_node(void *node, KernelCall *call);
// Changes the node itself if `executable` is null.
bool platform_set_kernel_node(void *executable, void *node,
                              const KernelCall *call);
bool platform_update_child_graph(void *executable, void *node, void *child);

#endif
