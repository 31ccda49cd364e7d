// The registry of blocks from malloc and new in device code. A block is filed
// under its level, the power of two that holds its size, and the cell of that
// size in which it starts. So an address has two buckets to look in per level.
#ifndef HIPSAN_DEVICE_HEAP_H
#define HIPSAN_DEVICE_HEAP_H

#include "bounds.h"

enum {
  HEAP_BUCKETS = 1 << 17,
  HEAP_BUCKET_BLOCKS = 8,
  HEAP_QUARANTINE_BLOCKS = 4096,
  HEAP_QUARANTINE_BYTES = 1 << 20
};

// `extent` is 0 until the entry is complete.
typedef HipsanBounds GLOBAL HeapBlock;

typedef struct {
  uint64_t levels; // a bit for each level in use
  uint64_t untracked;
  uint64_t quarantined_bytes, next_in_quarantine;
  uint64_t quarantine[HEAP_QUARANTINE_BLOCKS]; // addresses of HeapBlocks
  HipsanBounds blocks[HEAP_BUCKETS][HEAP_BUCKET_BLOCKS];
} HeapRegistry;

_Static_assert(sizeof(HeapRegistry) <= HIPSAN_HEAP_REGISTRY_BYTES, "no room");

typedef HeapRegistry GLOBAL Heap;

INLINE Heap *heap_of(Device *device) { return (Heap *)FRESH(device->heap); }

INLINE HeapBlock *heap_bucket(Heap *heap, unsigned level, uint64_t cell) {
  return heap->blocks[(cell + level * UINT64_C(40503)) % HEAP_BUCKETS];
}

// Finds the live or freed block that holds the address in
// `request->found.base`.
INLINE HeapBlock *find_heap_block(Request *request) {
  if (!heap_of(device_of(request)))
    return 0;
#pragma nounroll
  for (unsigned i = 0;; ++i) {
    enum { PER_LEVEL = 2 * HEAP_BUCKET_BLOCKS };
    Heap *heap = heap_of(device_of(request));
    uint64_t levels = FRESH(heap->levels) >> i / PER_LEVEL;
    if (!levels)
      return 0;
    i += __builtin_ctzll(levels) * PER_LEVEL;
    uint64_t cell =
        (request->found.base >> i / PER_LEVEL) - i / HEAP_BUCKET_BLOCKS % 2;
    HeapBlock *block =
        heap_bucket(heap, i / PER_LEVEL, cell) + i % HEAP_BUCKET_BLOCKS;
    uint64_t offset = request->found.base - FRESH(block->base);
    uint64_t extent = FRESH(block->extent);
    if (extent && (!offset || offset < hipsan_extent_size(extent)))
      return block;
  }
}

INLINE HipsanBounds heap_block_bounds(HeapBlock *block) {
  uint64_t extent = FRESH(block->extent);
  return (HipsanBounds){FRESH(block->base), extent & HIPSAN_FREED
                                                ? extent & ~HIPSAN_SIZE_MASK
                                                : extent};
}

#endif
