// malloc and free as checked code calls them.
#ifndef HIPSAN_DEVICE_HEAP_CALLS_H
#define HIPSAN_DEVICE_HEAP_CALLS_H

#include "heap.h"
#include "record.h"

// The pass binds these to the vendor's.
void *__hipsan_real_malloc(uint64_t bytes);
void __hipsan_real_free(void *pointer);

static void release_block(Heap *heap, HeapBlock *block) {
  if (!block)
    return;
  uint64_t base = FRESH(block->base);
  FETCH_ADD(&heap->quarantined_bytes,
            -hipsan_extent_size(EXCHANGE(&block->extent, 0)));
  publish_writes();
  EXCHANGE(&block->base, 0);
  __hipsan_real_free((void *)base);
}

static void replace_in_quarantine(Heap *heap, uint64_t index,
                                  HeapBlock *block) {
  uint64_t GLOBAL *place = &heap->quarantine[index % HEAP_QUARANTINE_BLOCKS];
  if (block || FRESH(*place))
    release_block(heap, (HeapBlock *)EXCHANGE(place, (uint64_t)block));
}

// Releases the oldest blocks until no more than `bytes` are held.
static void shrink_quarantine(Heap *heap, uint64_t bytes) {
  uint64_t oldest = FRESH(heap->next_in_quarantine);
  for (unsigned i = 0;
       i < HEAP_QUARANTINE_BLOCKS && FRESH(heap->quarantined_bytes) > bytes;
       ++i)
    replace_in_quarantine(heap, oldest + i, 0);
}

static bool file_block(Heap *heap, uint64_t base, uint64_t bytes) {
  unsigned level = bytes <= 16 ? 4 : 64 - __builtin_clzll(bytes - 1);
  FETCH_OR(&heap->levels, UINT64_C(1) << level);
  HeapBlock *bucket = heap_bucket(heap, level, base >> level);
  for (unsigned i = 0; i < HEAP_BUCKET_BLOCKS; ++i) {
    uint64_t owner = compare_and_swap(&bucket[i].base, 0, base);
    if (!owner || owner == base) {
      EXCHANGE(&bucket[i].extent, hipsan_extent(bytes, HIPSAN_ORIGIN_HEAP, 0));
      return true;
    }
  }
  return false;
}

__attribute__((noinline)) void *__hipsan_malloc(uint64_t device_address,
                                                uint64_t bytes) {
  Device *device = (Device *)device_address;
  Heap *heap = heap_of(device);
  void *pointer = __hipsan_real_malloc(bytes);
  if (!pointer && heap && bytes) {
    shrink_quarantine(heap, 0);
    pointer = __hipsan_real_malloc(bytes);
  }
  if (pointer && heap && !file_block(heap, (uint64_t)pointer, bytes)) {
    FRESH(heap->untracked) = 1;
    FRESH(errors_of(device)->heap_untracked) = 1;
  }
  publish_writes();
  return pointer;
}

__attribute__((noinline)) void __hipsan_free(uint64_t device, uint64_t serial,
                                             uint32_t site, void *pointer) {
  Heap *heap = heap_of((Device *)device);
  uint64_t address = (uint64_t)pointer;
  if (!pointer)
    return;
  HipsanRequest own = {.device = device,
                       .serial = serial,
                       .site = site,
                       .address = address,
                       .found.base = address};
  Request *request = (Request *)&own;
  HeapBlock *block = find_heap_block(request);
  if (!block && (!heap || FRESH(heap->untracked))) {
    __hipsan_real_free(pointer);
    return;
  }
  HipsanBounds bounds = block ? heap_block_bounds(block) : no_object();
  if (bounds.base != address ||
      FETCH_OR(&block->extent, HIPSAN_FREED) & HIPSAN_FREED) {
    write_bounds(&request->bounds, bounds);
    request->fault = bounds.base == address ? HIPSAN_FAULT_DOUBLE_FREE
                                            : HIPSAN_FAULT_INVALID_FREE;
    record_error(request);
    return;
  }
  shrink_quarantine(heap, HEAP_QUARANTINE_BYTES);
  FETCH_ADD(&heap->quarantined_bytes, size_of(bounds));
  replace_in_quarantine(heap, FETCH_ADD(&heap->next_in_quarantine, 1), block);
}

#endif
