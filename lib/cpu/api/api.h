// HIP's runtime API. One lock guards all of its state; it is released while a
// call waits and while a stream executes a command.
#ifndef HIPSAN_CPU_API_H
#define HIPSAN_CPU_API_H

#include "cpu/engine/code.h"
#include "cpu/engine/engine.h"
#include "cpu/settings.h"

#include <pthread.h>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop
#define EXPORT __attribute__((visibility("default")))

#define PAGE_BYTES 4096
#define COMPUTE_UNITS 16
#define ITEMS_PER_COMPUTE_UNIT 2048

// call.c. Every entry point starts with API_CALL, and may call the others.
bool begin_call(void);
void end_call(const bool *unused);
hipError_t fail(hipError_t error); // records it as the thread's last error
#define LOCKED                                                                 \
  __attribute__((cleanup(end_call), unused)) const bool locked = lock_api()
#define API_CALL                                                               \
  __attribute__((cleanup(end_call), unused)) const bool locked = begin_call(); \
  REQUIRE(settings()->devices, hipErrorNoDevice)
#define REQUIRE(condition, error)                                              \
  do {                                                                         \
    if (!(condition))                                                          \
      return fail(error);                                                      \
  } while (0)
#define VALID(condition) REQUIRE(condition, hipErrorInvalidValue)
#define TRY(expression)                                                        \
  do {                                                                         \
    hipError_t tried = (expression);                                           \
    REQUIRE(tried == hipSuccess, tried);                                       \
  } while (0)
// Stores a result through a pointer from the caller, and succeeds.
#define ANSWER(pointer, ...)                                                   \
  do {                                                                         \
    VALID(pointer);                                                            \
    *(pointer) = (__VA_ARGS__);                                                \
    return hipSuccess;                                                         \
  } while (0)
// A call with the suffix _spt takes the thread's own stream for the null one.
#define PER_THREAD(stream)                                                     \
  ((stream) && (stream) != hipStreamLegacy ? (stream) : hipStreamPerThread)
#define UNWRAP(...) __VA_ARGS__
// A copy or a fill: blocking and asynchronous, each also per thread.
#define DEFINE_VARIANTS(name, start, parameters, arguments)                    \
  hipError_t name parameters { return start(UNWRAP arguments, NULL, false); }  \
  EXPORT hipError_t name##_spt parameters {                                    \
    return start(UNWRAP arguments, hipStreamPerThread, false);                 \
  }                                                                            \
  hipError_t name##Async(UNWRAP parameters, hipStream_t stream) {              \
    return start(UNWRAP arguments, stream, true);                              \
  }                                                                            \
  EXPORT hipError_t name##Async_spt(UNWRAP parameters, hipStream_t stream) {   \
    return start(UNWRAP arguments, PER_THREAD(stream), true);                  \
  }
bool lock_api(void);
void unlock_api(void);
void wait_on(pthread_cond_t *condition);

// Handles are checked before use, so a stale one gives an error code.
typedef enum {
  HANDLE_STREAM = 1,
  HANDLE_EVENT,
  HANDLE_MODULE,
  HANDLE_KERNEL,
  HANDLE_GRAPH,
  HANDLE_NODE,
  HANDLE_GRAPH_EXEC,
  HANDLE_POOL,
  HANDLE_PHYSICAL_MEMORY,
  HANDLE_USER_OBJECT
} HandleKind; // the first member of each such object
void *add_handle(void *object, HandleKind kind);
void remove_handle(const void *object);
bool is_handle(const void *object, HandleKind kind);

// device.c
typedef struct ihipCtx_t {
  int id;
  unsigned flags;
  hipError_t fault; // of a kernel; stays until the device is reset
  size_t used_bytes, stack_limit, heap_limit;
  uint32_t enabled_peers;
  hipStream_t null_stream;
  hipMemPool_t default_pool, pool;
  void *heap;
} Device;
extern Device devices[MAX_DEVICES];
Device *current_device(void);
void set_fault(Device *device, hipError_t fault);
void acknowledge(hipError_t error); // the program has looked at it
bool is_device(int id);
size_t shared_memory_limit(void);

// memory.c
typedef enum {
  MEMORY_DEVICE,
  MEMORY_MANAGED,
  MEMORY_PINNED,
  // The rest is owned elsewhere.
  MEMORY_REGISTERED,
  MEMORY_VARIABLE,
  MEMORY_IMPORTED,
  MEMORY_MAPPED
} MemoryKind;
typedef struct {
  char *base;
  size_t bytes;
  MemoryKind kind;
  int device;
  unsigned flags;
  uint64_t id;
  struct Region *region;
  hipMemPool_t pool;
  unsigned graph_references; // by nodes that allocate it
  bool is_graph_memory, is_being_freed;
  bool is_live;     // graph memory that a launch allocated and nothing freed
  bool is_variable; // a managed one
  struct Advice *advice;
  struct ihipMemGenericAllocationHandle *physical;
  uint8_t access[MAX_DEVICES]; // to a mapping: hipMemAccessFlags
} Allocation;
Allocation *find_allocation(const void *address);
bool overlaps_allocation(const void *base, size_t bytes);
Allocation *track(void *base, size_t bytes, MemoryKind kind, int device);
Allocation *create_allocation(size_t bytes, MemoryKind kind, int device);
void destroy_allocation(Allocation *allocation);
void destroy_allocations(int device);
bool is_host_memory(const Allocation *allocation);

// heap.c: address space for allocations.
typedef struct Region {
  char *base;
  size_t bytes;
  int descriptor; // once the region is shared with other processes; or -1
} Region;
void *heap_allocate(size_t bytes, Region **region);
void heap_free(void *address, size_t bytes, Region *region);

// virtual_memory.c: how many bytes are mapped, without a gap, from `address`.
size_t accessible_bytes(const Allocation *allocation, const void *address);

// pool.c
void return_to_pool(const Allocation *allocation);

// module.c
typedef struct ihipModuleSymbol_t {
  HandleKind kind;
  hipModule_t module;
  const Signature *signature;
  KernelResources resources;
  int max_dynamic_shared_bytes, carveout;
  LoadedObject *object; // once it has been launched
  KernelCode code;
} Kernel;
hipError_t load_module(Bytes image, int device, hipModule_t *module);
void unload_module(hipModule_t module);
hipError_t get_kernel(hipModule_t module, const char *name, Kernel **kernel);
hipError_t compile_kernel(Kernel *kernel);
void *get_variable(hipModule_t module, const char *name, size_t *bytes);

// registration.c
const char *device_arch(void);
// `function` is a host stub or a hipFunction_t.
hipError_t find_kernel(const void *function, int device, Kernel **kernel);
hipError_t find_variable(const void *symbol, void **address, size_t *bytes);

// queue.c and stream.c. A ticket counts a stream's commands.
typedef struct {
  hipStream_t stream;
  uint64_t ticket;
} Point;

typedef struct ihipEvent_t {
  HandleKind kind;
  unsigned flags, references;
  Point point; // of the latest record
  uint64_t nanoseconds;
  uint64_t capture_id; // if it was last recorded in a capture
  ARRAY(hipGraphNode_t) captured_nodes;
} Event;

typedef struct {
  const void *function; // as the program named it
  Kernel *kernel;
  Grid grid;
} Launch;

typedef struct {
  hipMemsetParams rows;
  size_t depth, slice_pitch;
} Fill;

typedef enum {
  COMMAND_NOTHING,
  COMMAND_LAUNCH,
  COMMAND_COPY,
  COMMAND_FILL,
  COMMAND_HOST,
  COMMAND_RECORD,
  COMMAND_WAIT,
  COMMAND_FREE,
  // Only in graphs.
  COMMAND_WAIT_EVENT,
  COMMAND_ALLOCATE,
  COMMAND_GRAPH
} CommandKind;

// A queue entry or the content of a graph node.
typedef struct {
  CommandKind kind;
  union {
    Launch launch; // owns the argument buffer
    hipMemcpy3DParms copy;
    Fill fill;
    hipHostNodeParams host;
    Event *event; // holds a reference
    Point point;
    void *freed;
    hipMemAllocNodeParams allocation;
    hipGraph_t graph; // owned
  };
} Command;
Command copy_command(const Command *command);
void drop_command(Command *command);

typedef struct ihipStream_t {
  HandleKind kind;
  Device *device;
  unsigned flags;
  int priority;
  uint32_t compute_unit_mask;
  bool is_open, has_thread;
  bool is_implicit; // the null stream or a thread's own
  uint64_t submitted, completed, awaited;
  struct Queued *head, *tail;
  pthread_cond_t has_work, progressed;
  struct Capture *capture;
  ARRAY(hipGraphNode_t) capture_dependencies;
} Stream;
extern _Thread_local bool is_stream_thread;
Stream *open_stream(Device *device, unsigned flags);
void close_stream(Stream *stream);
void close_streams(const Device *device);
hipError_t resolve_stream(hipStream_t *stream);
// These take over the command. `submit` goes to the graph during a capture.
hipError_t submit(Stream *stream, Command command);
Point enqueue(Stream *stream, Command command);
void wait_for_room(Stream *stream);
bool is_idle(const Stream *stream); // counting the streams that it waits for
bool has_passed(Point point);
void wait_for(Point point);
hipError_t finish_stream(Stream *stream);
void finish_device(const Device *device);
void forget_stream_threads(void);

// event.c
Event *retain_event(Event *event);
void release_event(Event *event);

// copy.c
extern void *(*device_memmove)(void *, const void *, size_t);
extern void *(*device_memset)(void *, int, size_t);
hipError_t make_copy(const hipMemcpy3DParms *copy, Command *command);
hipMemcpy3DParms linear_copy(void *to, const void *from, size_t bytes,
                             hipMemcpyKind kind);
hipError_t convert_copy(const HIP_MEMCPY3D *copy, hipMemcpy3DParms *converted);
hipError_t symbol_range(const void *symbol, size_t offset, size_t bytes,
                        void **address);
void execute_copy(const hipMemcpy3DParms *copy);
bool fits_allocation(const void *address, size_t bytes);

// fill.c
hipError_t make_fill(const Fill *fill, Command *command);
void execute_fill(const Fill *fill);

// launch.c
typedef struct {
  const void *function;
  dim3 blocks, block_size;
  size_t shared_bytes;
  void **parameters, **extra;
  bool counts_items; // `blocks` is the grid's size in work-items
  bool is_cooperative;
} LaunchRequest;
hipError_t make_launch(const LaunchRequest *request, Device *device,
                       Command *command);

void *copy_arguments(const Kernel *kernel, const void *arguments);

// occupancy.c
int blocks_per_compute_unit(const Kernel *kernel, size_t block_items,
                            size_t dynamic_shared_bytes);

// capture.c
hipError_t capture_command(Stream *stream, Command command);
hipError_t capture_event_record(Stream *stream, Event *event);
hipError_t capture_event_wait(Stream *stream, const Event *event);
hipError_t invalidate_capture(Stream *stream);
bool is_capture_active(uint64_t id);
void abandon_capture(Stream *stream);
// The errors for a call that is unsafe during a capture, and for one that would
// wait for the null stream.
hipError_t forbid_unsafe_call(void);
hipError_t forbid_implicit_wait(void);
hipError_t forbid_captured_event(const Event *event);

#endif
