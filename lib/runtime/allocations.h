// The program's allocations, from the call that makes one to the one that
// frees it. Nothing here needs a lock.
#ifndef HIPSAN_RUNTIME_ALLOCATIONS_H
#define HIPSAN_RUNTIME_ALLOCATIONS_H

#include "runtime/objects.h"

// One allocation in the making. The interceptor fills in the first fields and
// calls the vendor with `bytes + redzone` until allocation_end() accepts:
//
//   allocation_begin(&allocation);
//   do status = real(pointer, allocation.bytes + allocation.redzone);
//   while (!allocation_end(&allocation, status, pointer));
typedef struct {
  MemoryKind memory;
  uint64_t bytes;
  bool is_stream_ordered;
  bool is_ordinary; // as in Object
  bool is_exact;    // it can have no redzone
  void *stream, *pool;

  uint64_t redzone;
  int device;
  bool is_graph_owned, has_released_quarantine, has_lost_redzone;
  Status last_error;
} Allocation;

void allocation_begin(Allocation *allocation);
// Returns whether it has set `*pointer`, in the place of the vendor's call.
bool allocation_recycle(const Allocation *allocation, void **pointer);
bool allocation_end(Allocation *allocation, Status status,
                    void *const *pointer);

// For memory that the vendor has provided with no redzone.
void allocation_record(MemoryKind memory, const void *base, uint64_t bytes);
void allocation_record_in_graph(Range range);

// Takes a block that is being freed out of the redzones' budget. Needs the
// state mutex.
void allocation_discharge(const Object *object);

// Adjacent virtual-memory mappings form one object.
void mapping_add(const void *base, uint64_t bytes);
void mapping_remove(const void *base, uint64_t bytes);

// An importer is told an exported block's size through its redzone.
void allocation_export(const void *pointer);
void allocation_import(const void *pointer);
// Counts a close of a handle, and tells whether the process still has it open.
bool import_is_shared(const void *pointer);

// A device may see registered memory at another address than the host does.
void alias_add(const void *pointer, const void *alias);
void alias_remove(const void *pointer);

// The size that the program asked for, given the vendor's.
uint64_t allocation_size(const void *pointer, uint64_t vendor_bytes);
// The reverse.
uint64_t allocation_vendor_size(const void *pointer, uint64_t bytes);
// Corrects a vendor's size in place, where it may have only 32 bits.
void allocation_correct_low_size(const void *pointer, uint32_t *size);
// Whether only hipsan keeps the vendor from knowing that `pointer` is freed.
bool allocation_is_held(const void *pointer);
// The stream-ordered blocks so far are no longer from the current pool.
void allocations_leave_pool(void);
// The redzones of the live blocks in one of the vendor's pools.
uint64_t allocation_redzones_in_pool(const void *pool);

#endif
