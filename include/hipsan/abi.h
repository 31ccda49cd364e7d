// What the host runtime and checked device code share while a kernel runs.
// Addresses are uint64_t so that every target lays these structs out alike.
#ifndef HIPSAN_ABI_H
#define HIPSAN_ABI_H

#include <stdint.h>

// Covers this file, table.h and proof.h.
#define HIPSAN_ABI_VERSION 1

// The range that a pointer may reach. `extent` packs the size with the fields
// below, so that bounds travel in two registers.
typedef struct {
  uint64_t base;
  uint64_t extent;
} HipsanBounds;

#define HIPSAN_SIZE_MASK ((UINT64_C(1) << 43) - 1)
// An access that leaves firm bounds is an error wherever it lands. One that
// leaves other bounds goes ahead if it is wholly inside a live object.
#define HIPSAN_FIRM (UINT64_C(1) << 43)
// `base` is that of a freed object, and the size is zero.
#define HIPSAN_FREED (UINT64_C(1) << 44)
// The pointer equals `base`, so it may be the end pointer of an object packed
// right below. An access wholly inside that live object goes ahead.
#define HIPSAN_ON_BORDER (UINT64_C(1) << 45)
#define HIPSAN_ORIGIN_SHIFT 46
#define HIPSAN_INDEX_SHIFT 49

typedef enum {
  HIPSAN_ORIGIN_SHADOW,   // a loaded pointer; `base` is 0 if it has no object
  HIPSAN_ORIGIN_ARGUMENT, // the index is the kernel's slot; `base` as above
  HIPSAN_ORIGIN_VARIABLE, // the index is into the table's variables
  HIPSAN_ORIGIN_NARROWED, // by hipsan_narrow
  HIPSAN_ORIGIN_HEAP,     // malloc or new in device code

  HIPSAN_ORIGIN_UNCHECKED, // a wide window around a pointer that may go
                           // anywhere
  // `base` is a pointer whose object the cold path finds anew at each access,
  // and the size is zero. It never reaches the host.
  HIPSAN_ORIGIN_UNRESOLVED
} HipsanOrigin;

// The index of a variable that the table has no room to name.
#define HIPSAN_NO_INDEX 0x7fffu

static inline uint64_t hipsan_extent(uint64_t size, HipsanOrigin origin,
                                     uint32_t index) {
  return size | (uint64_t)origin << HIPSAN_ORIGIN_SHIFT |
         (uint64_t)index << HIPSAN_INDEX_SHIFT;
}
static inline uint64_t hipsan_extent_size(uint64_t extent) {
  return extent & HIPSAN_SIZE_MASK;
}
static inline HipsanOrigin hipsan_extent_origin(uint64_t extent) {
  return (HipsanOrigin)(extent >> HIPSAN_ORIGIN_SHIFT & 7);
}
static inline uint32_t hipsan_extent_index(uint64_t extent) {
  return (uint32_t)(extent >> HIPSAN_INDEX_SHIFT);
}

// The addresses that pass one of a kernel's prepared tests.
typedef struct {
  int64_t first, last;
} HipsanLimit;

// `__asan_launch`, the last argument of a checked copy. One HipsanBounds for
// each of the kernel's slots follows it, then one HipsanLimit for each of its
// limits, all as part of the same argument.
typedef struct {
  uint64_t serial; // names the launch; from 1, growing, below 2^40
  uint64_t device; // the HipsanDeviceState
  uint64_t shadow; // the root HipsanShadowCell
  uint64_t dynamic_shared_bytes;
} HipsanLaunchInfo;

// Shadow: a radix tree of 8-byte cells, so that each update is atomic. A cell
// is 0, the address of a HipsanShadowObject, or a table of cells. The host
// picks each table's shape; the root is always a table.
typedef uint64_t HipsanShadowCell;

#define HIPSAN_CELL_IS_TABLE (UINT64_C(1) << 63)
#define HIPSAN_CELL_ADDRESS_MASK ((UINT64_C(1) << 52) - 1)

// A table of 2^bits cells, each covering 2^shift bytes.
static inline HipsanShadowCell hipsan_table_cell(uint64_t table, unsigned shift,
                                                 unsigned bits) {
  return HIPSAN_CELL_IS_TABLE | (uint64_t)bits << 58 | (uint64_t)shift << 52 |
         table;
}
// Where, in the table that `cell` describes, the cell for `address` is.
static inline uint64_t hipsan_child_cell(HipsanShadowCell cell,
                                         uint64_t address) {
  uint32_t mask = (1u << (cell >> 58 & 31)) - 1;
  uint32_t index = (uint32_t)(address >> (cell >> 52 & 63)) & mask;
  return (cell & HIPSAN_CELL_ADDRESS_MASK) + (uint64_t)index * sizeof cell;
}

// Launches run long after the host has moved on, so an object's life is told
// in launch serials.
typedef struct __attribute__((aligned(16))) {
  uint64_t base;
  // The size, with HIPSAN_FIRM if every pointer into the object is firm. A
  // pool's free space is an object of size 0 whose redzone spans the pool.
  uint64_t extent;
  // Freed for launches with this serial or a later one; UINT64_MAX while live.
  uint64_t freed_at;
  // Earlier launches may be using a piece that this one replaced, so they
  // leave pointers that land here unchecked. 0 except for pool pieces.
  uint64_t born_at;
  uint64_t redzone_bytes;
} HipsanShadowObject;

// Addresses below this are null pointers with an offset.
#define HIPSAN_NULL_PAGE_BYTES 65536u

typedef enum {
  HIPSAN_FAULT_BOUNDS, // the host tells overflow, freed, null and wild apart
  HIPSAN_FAULT_MISALIGNED,     // `detail` is the alignment needed
  HIPSAN_FAULT_WIDENED_ATOMIC, // `address` and `bytes` are the program's own
  HIPSAN_FAULT_DOUBLE_FREE,    // of the device heap
  HIPSAN_FAULT_INVALID_FREE
} HipsanFault;

// The first failure of one site in one launch, in host-visible memory.
typedef struct {
  uint64_t key;   // hipsan_error_key; written last, 0 while the record is free
  uint64_t order; // of occurrence on this device
  uint64_t address; // for a private variable, `bounds.base` may be 0
  uint64_t bytes;
  HipsanBounds bounds;
  uint32_t block[3], thread[3];
  uint32_t fault; // HipsanFault
  uint32_t detail;
} HipsanErrorRecord;

#define HIPSAN_SITE_BITS 24
static inline uint64_t hipsan_error_key(uint64_t serial, uint32_t site) {
  return serial << HIPSAN_SITE_BITS | site;
}

#define HIPSAN_ERROR_CAPACITY 4096u
#define HIPSAN_DROPPED_SITE_BITS 65536u

typedef struct {
  uint32_t pending;        // set after a record is written or a site is dropped
  uint32_t heap_untracked; // set when the heap registry is full
  uint64_t wrong_guess;    // the serial of a launch that had one
  HipsanErrorRecord records[HIPSAN_ERROR_CAPACITY];
} HipsanErrorBuffer;

// Claim i guards record i. Lanes count in device memory, where atomics are
// cheap. To reuse the pair, the host zeroes the record's key, then the claim.
typedef struct {
  uint64_t key;
  uint64_t count; // failures, the recorded one included
} HipsanErrorClaim;

// Blocks of the device heap. Only device code reads it; the host supplies
// zeroed memory before the first launch of a HIPSAN_KERNEL_USES_HEAP kernel.
#define HIPSAN_HEAP_REGISTRY_BYTES (UINT64_C(17) << 20)

enum {
  // A pointer with no object goes ahead and is counted: hipsan was loaded late,
  // or the device can reach pageable memory.
  HIPSAN_UNKNOWN_GOES_AHEAD = 1,
  HIPSAN_ALLOW_WIDENED_ATOMICS = 2,
  HIPSAN_ALLOW_MISALIGNED = 4,
  HIPSAN_BASE_IS_NOT_FIRM = 8 // strict_bounds=none
};

// One for each device, in its memory, zeroed apart from the first four fields.
typedef struct {
  uint64_t errors; // the HipsanErrorBuffer
  uint64_t shadow; // as in HipsanLaunchInfo
  uint64_t heap;   // the heap registry, or 0
  uint64_t flags;
  uint64_t next_order;
  uint64_t wrong_guess;      // as in HipsanErrorBuffer
  uint64_t unknown_pointers; // that went ahead
  uint64_t dropped_sites;    // that found no free claim
  uint32_t dropped_site_set[HIPSAN_DROPPED_SITE_BITS / 32];
  HipsanErrorClaim claims[HIPSAN_ERROR_CAPACITY];
} HipsanDeviceState;

#endif
