// The facts of one error, as the runtime knows them. Leave what is unknown 0.
// Names may be mangled, strings may be null, and nothing is kept after
// report_finding() returns.
#ifndef HIPSAN_REPORT_FINDING_H
#define HIPSAN_REPORT_FINDING_H

#include "hipsan/table.h"
#include "runtime/report/stack.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  FINDING_OUT_OF_BOUNDS,
  FINDING_USE_AFTER_FREE,
  FINDING_MISALIGNED,
  FINDING_NULL_POINTER,
  FINDING_WILD_POINTER,
  FINDING_WIDENED_ATOMIC,
  FINDING_DOUBLE_FREE,
  FINDING_INVALID_FREE,
  FINDING_KERNEL_ARGUMENT,
  FINDING_LEAK,
  FINDING_KIND_COUNT
} FindingKind;

extern const char *const finding_kind_names[FINDING_KIND_COUNT];

typedef enum {
  MEMORY_NONE, // no object is known
  MEMORY_DEVICE,
  MEMORY_MANAGED,
  MEMORY_PINNED,
  MEMORY_REGISTERED,
  MEMORY_HOST,   // ordinary memory, which host ASan knows
  MEMORY_MAPPED, // virtual-memory mappings
  MEMORY_IMPORTED,
  MEMORY_POOL_PIECE,
  MEMORY_POOL, // a pool's free space
  MEMORY_DEVICE_HEAP,
  MEMORY_NARROWED,
  MEMORY_GLOBAL_VARIABLE,
  MEMORY_CONSTANT_VARIABLE,
  MEMORY_SHARED_VARIABLE,
  MEMORY_DYNAMIC_SHARED,
  MEMORY_PRIVATE_VARIABLE,
  MEMORY_ARGUMENT_VARIABLE,
  MEMORY_KIND_COUNT
} MemoryKind;

static inline MemoryKind memory_kind_of_variable(HipsanVariableKind kind) {
  return (MemoryKind)(MEMORY_GLOBAL_VARIABLE + kind);
}

typedef struct {
  const char *function, *file;
  uint32_t line, column;
} SourceFrame;

typedef struct {
  MemoryKind memory;
  uint64_t base, bytes;
  const char *name, *file; // of a variable
  uint32_t line;
  bool freed;
  StackId allocated_at, freed_at;
} FindingObject;

typedef struct {
  FindingKind kind;
  HipsanAccess access; // HIPSAN_ACCESS_FREE for a bad free
  uint64_t address, bytes;
  uint32_t alignment; // that a misaligned access needs
  // Lanes that failed at this site in this launch; 0 counts as 1. For a leak:
  // the allocations made at object.allocated_at, whose total size is `bytes`.
  uint64_t count;
  // This launch's site was passed before, and `count` more have failed since.
  bool is_recount;

  // In a kernel (a kernel-argument finding has no frames):
  const char *kernel;
  const SourceFrame *frames; // innermost first
  uint32_t frame_count;
  const SourceFrame *alternatives; // lines merged into frames[0]
  uint32_t alternative_count;
  uint32_t block[3], thread[3], grid_size[3], block_size[3];
  int device;

  // Otherwise, in a host call such as "hipMemcpyAsync" or "hipFree":
  const char *api;

  StackId stack; // of the launch or the host call

  FindingObject object;   // that the pointer was derived from, or the nearest
  FindingObject neighbor; // another one, that `address` lies in
  uint32_t argument;      // that the pointer came from, counted from 1

  // One sentence for what the fields cannot say, such as "it was allocated by
  // hipHostMalloc, so hipHostFree must free it".
  const char *detail;
} Finding;

#endif
