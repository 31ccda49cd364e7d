// What compiled kernels and the engine share while a block runs.
#ifndef HIPSAN_CPU_BLOCK_H
#define HIPSAN_CPU_BLOCK_H

#include <stdint.h>

// A block runs in an arena: the Block, shared memory, then the work-items'
// stacks. The arena is aligned to its size, so any function finds it from the
// stack pointer, and shared and private addresses agree in their upper halves.
#define ARENA_BYTES (UINT64_C(1) << 29)
// Shared memory starts in the middle of its window, so that a stray access
// harms nothing and a shifted pointer still counts as shared.
#define SHARED_WINDOW_OFFSET (UINT64_C(4) << 20)
#define SHARED_OFFSET (UINT64_C(12) << 20)
#define STACKS_OFFSET (UINT64_C(20) << 20)

#define MAX_BLOCK_ITEMS 1024
#define MAX_WAVE_LANES 64

// The kernel arguments that the runtime supplies, from code object version 5.
typedef struct {
  uint32_t whole_blocks[3];
  uint16_t block_size[3], remainder[3];
  uint64_t reserved[2], global_offset[3];
  uint16_t dimensions;
  uint64_t printf_buffer, hostcall_buffer, grid_sync, heap;
  uint64_t default_queue, completion_action;
  uint32_t dynamic_shared_bytes;
  uint8_t unused[132];
} HiddenArguments;

// HSA's kernel dispatch packet.
typedef struct {
  uint16_t header, dimensions, block_size[3], reserved;
  uint32_t grid_items[3], private_bytes, shared_bytes;
  uint64_t kernel_object, arguments, unused[2];
} DispatchPacket;

// What `grid_sync` points at in a cooperative launch, as ROCm lays it out.
typedef struct {
  uint64_t *multi_grid_counter;
  uint32_t grid_index, grid_count;
  uint64_t earlier_items, all_items, counter;
  uint32_t block_count;
} GridSync;

// Constant while a block runs.
typedef struct {
  HiddenArguments hidden;
  DispatchPacket packet;
  uint32_t block_id[3];
  uint32_t block_size[3]; // smaller in the last block of an uneven grid
  uint32_t wave_lanes, has_ocp_floats;
} Dispatch;

// Why a work-item waits, in the low bits of its position. A position numbers
// the waiting points in program order, as if every call were inlined. Of a
// wave's lanes, those with the lowest position go on together.
typedef enum {
  WAIT_CONVERGE,
  WAIT_EXCHANGE, // for the values that the other lanes offer
  WAIT_BARRIER,
  WAIT_POLL // in a loop that watches memory; offers a PollResult
} WaitKind;
#define WAIT_KIND_BITS 2
#define POSITION_START 0
#define POSITION_FINISHED UINT64_MAX
// The lane goes on at once, as if no other were active.
#define POSITION_ALONE (UINT64_MAX - 1)
// Recursive calls step down from here, so that deeper lanes go first.
#define POSITION_ORIGIN (UINT64_C(1) << 62)

typedef enum {
  POLL_STUCK, // saw the same value, in a loop that only a new value can end
  POLL_SAME,
  POLL_CHANGED
} PollResult;

// Work that a fiber hands to the scheduler, which has a real thread's stack.
typedef enum {
  REQUEST_NONE,
  REQUEST_HOSTCALL,
  REQUEST_PAUSE,
  REQUEST_FAULT
} Request;

typedef struct __attribute__((aligned(64))) Fiber {
  void *rsp, *rip, *rbp, *rbx;
  struct Fiber *next; // runs when this one waits
  uint64_t call_position;
  uint32_t id[3], index;
} Fiber;

typedef struct {
  Dispatch dispatch;
  Fiber *current;
  // For a kernel in regions, the wave to run and where its ready lanes wait.
  uint32_t first_item, item_count;
  uint64_t position;
  Request request;
  const char *fault;
  // The exchange that the running lanes have just left.
  uint64_t active_lanes, nonzero_lanes, exchanged[MAX_WAVE_LANES];
  Fiber scheduler, fibers[MAX_BLOCK_ITEMS];
  Fiber only_fiber; // when the items have none of their own
  uint64_t positions[MAX_BLOCK_ITEMS], offered[MAX_BLOCK_ITEMS];
} Block;

// The end of a function that switches between the Fibers in two registers. It
// leaves other registers to its caller; swapcontext would make a system call.
#define SWITCH_FIBER(from, to)                                                 \
  "pop 8(%" from ")\n mov %rsp, (%" from ")\n"                                 \
  "mov %rbp, 16(%" from ")\n mov %rbx, 24(%" from ")\n"                        \
  "mov (%" to "), %rsp\n mov 16(%" to "), %rbp\n mov 24(%" to "), %rbx\n"      \
  "jmp *8(%" to ")\n"

#endif
