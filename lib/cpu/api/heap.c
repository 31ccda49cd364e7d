// Address space for allocations. It does not come from malloc, so that a host
// sanitizer leaves it alone and its pages can be shared with other processes.
#include "cpu/api/api.h"

#include <sys/mman.h>
#include <unistd.h>

#define GRANULE_BYTES 256
// As on a GPU, a large allocation is aligned to a huge page.
#define REGION_BYTES (UINT64_C(2) << 20)
#define MAX_SMALL_BYTES (REGION_BYTES / 4)
#define SIZE_CLASSES 64

typedef struct {
  char *address;
  Region *region;
} Slot;

static ARRAY(Slot) free_slots[SIZE_CLASSES];

// A page of slack on each side forgives, as a GPU would, a small overrun.
static Region *map_region(size_t bytes) {
  size_t slack = REGION_BYTES + PAGE_BYTES;
  bytes = align_up(bytes, PAGE_BYTES);
  char *start = mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return NULL;
  char *base = (char *)align_up((uintptr_t)start + PAGE_BYTES, REGION_BYTES);
  munmap(start, base - PAGE_BYTES - start);
  munmap(base + bytes + PAGE_BYTES, start + slack - base - PAGE_BYTES);
  if (bytes > REGION_BYTES)
    madvise(base, bytes, MADV_HUGEPAGE);
  return duplicate(&(Region){base, bytes, -1}, sizeof(Region));
}

// Four classes to each doubling.
static size_t class_bytes(unsigned class) {
  return class < 4 ? (class + 1) * GRANULE_BYTES
                   : (size_t)(class % 4 + 5) * GRANULE_BYTES << (class / 4 - 1);
}

static unsigned class_of(size_t bytes) {
  unsigned class = 0;
  while (class_bytes(class) < bytes)
    ++class;
  return class;
}

void *heap_allocate(size_t bytes, Region **region) {
  if (bytes > MAX_SMALL_BYTES)
    return (*region = map_region(bytes)) ? (*region)->base : NULL;
  unsigned class = class_of(bytes);
  if (!free_slots[class].count) {
    Region *fresh = map_region(REGION_BYTES);
    if (!fresh)
      return NULL;
    for (size_t i = REGION_BYTES / class_bytes(class); i--;)
      PUSH(free_slots[class],
           (Slot){fresh->base + i * class_bytes(class), fresh});
  }
  Slot slot = free_slots[class].items[--free_slots[class].count];
  *region = slot.region;
  return slot.address;
}

void heap_free(void *address, size_t bytes, Region *region) {
  if (bytes <= MAX_SMALL_BYTES) {
    unsigned class = class_of(bytes);
    PUSH(free_slots[class], (Slot){address, region});
    return;
  }
  munmap(region->base - PAGE_BYTES, region->bytes + 2 * (size_t)PAGE_BYTES);
  if (region->descriptor >= 0)
    close(region->descriptor);
  free(region);
}
