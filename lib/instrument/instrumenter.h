// The state of instrumenting one module, and one function in it.
#ifndef HIPSAN_INSTRUMENT_INSTRUMENTER_H
#define HIPSAN_INSTRUMENT_INSTRUMENTER_H

#include "access.h"
#include "hipsan/request.h"
#include "kernel.h"
#include "pointers.h"
#include "table_builder.h"

typedef struct {
  Value original, twin;
} Twin;

typedef struct {
  PointerSet *all;
  LLVMMetadataRef first;
} UncheckedPlaces;

typedef struct {
  LLVMModuleRef module;
  LLVMTargetDataRef layout;
  bool remove_checks;
  TableBuilder table;
  Value *indirect_targets;
  Twin *twins;
  HipsanAccessInfo *accesses;
  ValueMap *access_lists; // from the contents of one to its place among them
  uint32_t twin_flags;    // the kernel flags that any twin needs
  UncheckedPlaces unchecked_accesses, unchecked_pointers;
} Instrumenter;

// Both are i64, and mean what they mean in HipsanBounds.
typedef struct {
  Value base, extent;
  int slot; // that they come straight from, counted from 1, or 0
} Bounds;

// The fields of HipsanLaunchInfo, which a twin takes as its last parameters.
enum {
  LAUNCH_SERIAL,
  LAUNCH_DEVICE,
  LAUNCH_SHADOW,
  LAUNCH_SHARED_BYTES,
  LAUNCH_FIELDS
};

// A shared or private variable whose address the function stores in memory.
typedef struct {
  Value root, store;
  bool end_is_stored;
} StoredVariable;

typedef struct {
  Value call;
  Value source; // the same for lookups of one expression
} Lookup;

typedef struct {
  Value
      placeholder; // an i1, which holds if all of `ends` pass their inline test
  Access *ends;
} RangeTest;

typedef struct {
  Instrumenter *instrumenter;
  Value function, original;
  Kernel *kernel; // NULL in a twin
  bool lean;
  Value launch[LAUNCH_FIELDS];
  Value prologue_end; // values that the whole function uses go before it
  struct {
    Value key;
    Bounds value;
  } *bounds;
  ValueMap *root_offsets;
  StoredVariable *stored_variables;
  Lookup *lookups;
  Value request;  // for the cold path
  Value limits;   // their address in `__asan_launch`, to be set last
  uint32_t flags; // HIPSAN_KERNEL_*
  bool calls_twins, has_lookups, request_has_launch;
} Frame;

#endif
