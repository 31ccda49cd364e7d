// Runs a grid on the host's cores.
#ifndef HIPSAN_CPU_ENGINE_H
#define HIPSAN_CPU_ENGINE_H

#include "cpu/block.h"
#include "cpu/compiled.h"
#include "cpu/support.h"

#include <stdatomic.h>

#define MAX_STACK_BYTES ((ARENA_BYTES - STACKS_OFFSET) / MAX_BLOCK_ITEMS - 4096)
#define DEVICE_HEAP_HEADER_BYTES (128u << 10)

typedef struct {
  const char *name;
  void *entry;
  KernelTraits traits;
  uint32_t wave_lanes;
  bool has_ocp_floats;
  _Atomic uint64_t nanoseconds_per_block; // in the last launch; 0 before it
} KernelCode;

typedef struct {
  KernelCode *code;
  uint32_t items[3], block_size[3]; // the last blocks may be smaller
  uint32_t static_shared_bytes, dynamic_shared_bytes;
  uint32_t resident_blocks; // how many the hardware would run at once
  void *arguments, *heap;
  int device;
  bool is_cooperative;
  GridSync sync;
} Grid;

typedef enum { GRID_FINISHED, GRID_FAILED, GRID_BAD_ADDRESS } GridResult;

// A failure is also told on standard error.
GridResult run_grid(const Grid *grid);
uint64_t count_blocks(const Grid *grid);
void forget_engine_threads(void); // in the child of a fork
void start_thread(void *(*function)(void *), void *argument);
uint64_t now_nanoseconds(void);

// The engine's user supplies the slabs of the device heap.
void *allocate_slab(int device, size_t bytes);
void free_slab(void *slab);

#endif
