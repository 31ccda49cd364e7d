// How the pass describes a code object's kernels to the runtime.
#ifndef HIPSAN_TABLE_H
#define HIPSAN_TABLE_H

#include "abi.h"

// Device globals of every instrumented code object. The table is a
// HipsanTableHeader and the arrays that it names. The other holds the address
// and size of `global_count` variables in global or constant memory, which
// differ from device to device, and one unused entry.
#define HIPSAN_TABLE_SYMBOL "__hipsan_table"
#define HIPSAN_GLOBALS_SYMBOL "__hipsan_globals"

// The section of an AMD code object that holds the module's final bitcode.
#define HIPSAN_BITCODE_SECTION ".hipsan.bitcode"

// Instrumented host code calls this prefix plus the name of each function in
// intercepted.inc.
#define HIPSAN_BOUND_PREFIX "__hipsan_"

#define HIPSAN_TABLE_MAGIC 0x4e415348u // "HSAN"

// The copies of a kernel. Each one's symbol is the kernel's plus a suffix. It
// always exists, so that it can be registered before the table is readable,
// but is an empty stub unless the kernel's `copies` has its bit.
typedef enum {
  HIPSAN_COPY_CHECKED, // checks everything
  HIPSAN_COPY_LEAN,    // checks only what depends on loaded data
  // NVIDIA only, with no symbol on AMD: checks everything within the registers
  // of a 1024-thread block, for when the others are too large to launch.
  HIPSAN_COPY_COMPACT,
  HIPSAN_COPY_COUNT
} HipsanCopy;

static inline const char *hipsan_copy_suffix(HipsanCopy copy) {
  return copy == HIPSAN_COPY_CHECKED ? "__asan"
         : copy == HIPSAN_COPY_LEAN  ? "__asan_lean"
                                     : "__asan_compact";
}

typedef struct {
  uint32_t first, count;
} HipsanSpan;

// Here `first` is a byte offset from the header, a multiple of 8. In the
// structs below it is an index. A string is an offset into `strings`, where 0
// is the empty string.
typedef struct {
  uint32_t magic, version, bytes, global_count;
  HipsanSpan kernels, arguments, slots, limits, sites, frames, variables;
  HipsanSpan proof_words; // uint32_t
  HipsanSpan strings;     // char
} HipsanTableHeader;

enum {
  HIPSAN_KERNEL_USES_SHADOW = 1, // even when all its slots' bounds are firm
  HIPSAN_KERNEL_USES_HEAP = 2,
  HIPSAN_KERNEL_NO_ROOM = 4,       // for LaunchInfo: it has no copies
  HIPSAN_KERNEL_DYNAMIC_STACK = 8, // it may reach a recursive twin
};

typedef struct {
  uint32_t name; // the symbol
  uint32_t flags;
  uint32_t copies;             // 1 << HipsanCopy
  uint32_t argument_bytes;     // where the last argument ends
  uint32_t launch_info_offset; // in the copies' argument buffer
  HipsanSpan arguments, slots, limits, proof_words;
} HipsanKernelEntry;

typedef struct {
  uint32_t offset, bytes; // in the argument buffer
} HipsanArgumentEntry;

// The last two are guesses: the host takes the pointer from what the program
// last copied there. Only the lean copy has them, and it may run only if every
// guess has a live object. It notices a wrong guess, and is then right but
// slow.
typedef enum {
  HIPSAN_SLOT_IN_ARGUMENT, // `argument` counts from the kernel's first, 0
  HIPSAN_SLOT_BEHIND_SLOT, // where the earlier slot `argument` points
  HIPSAN_SLOT_IN_VARIABLE  // `argument` is the string of the variable's symbol
} HipsanSlotSource;

// A pointer whose bounds the launch supplies.
typedef struct {
  uint32_t argument;
  uint32_t offset; // from the start of its source
  uint32_t source; // HipsanSlotSource
} HipsanSlotEntry;

// A test that the host prepares, so that the device spends no register on it:
// `bytes` at `begin` past some address are inside a slot's bounds.
typedef struct {
  uint32_t slot; // counted from the kernel's first, 0
  int32_t begin;
  uint32_t bytes;
  // The slot's pointer plus `residue` must be a multiple of `alignment`.
  uint16_t alignment, residue;
} HipsanLimitEntry;

static inline HipsanLimit hipsan_limit(HipsanLimitEntry entry, uint64_t pointer,
                                       HipsanBounds bounds) {
  uint64_t size = hipsan_extent_size(bounds.extent);
  if (size < entry.bytes || (pointer + entry.residue) & (entry.alignment - 1))
    return (HipsanLimit){1, 0};
  uint64_t first = bounds.base - entry.begin;
  return (HipsanLimit){(int64_t)first, (int64_t)(first + size - entry.bytes)};
}

typedef enum {
  HIPSAN_ACCESS_READ,
  HIPSAN_ACCESS_WRITE,
  HIPSAN_ACCESS_ATOMIC, // reads and writes
  HIPSAN_ACCESS_FREE
} HipsanAccess;

typedef struct {
  uint32_t access;   // HipsanAccess
  HipsanSpan frames; // innermost first; at least one
  // Other lines that the optimizer merged into the first frame's access.
  HipsanSpan alternatives;
} HipsanSiteEntry;

typedef struct {
  uint32_t function;           // mangled where the compiler kept that name
  uint32_t file, line, column; // 0 without debug information
} HipsanFrameEntry;

typedef enum {
  HIPSAN_VARIABLE_GLOBAL,
  HIPSAN_VARIABLE_CONSTANT,
  HIPSAN_VARIABLE_SHARED,
  HIPSAN_VARIABLE_DYNAMIC_SHARED,
  HIPSAN_VARIABLE_PRIVATE,
  HIPSAN_VARIABLE_ARGUMENT // a struct passed by value
} HipsanVariableKind;

typedef struct {
  uint32_t kind; // HipsanVariableKind
  uint32_t name; // may be mangled or empty
  uint32_t file, line;
} HipsanVariableEntry;

// An element of HIPSAN_GLOBALS_SYMBOL.
typedef struct {
  uint64_t address, bytes;
  uint64_t variable; // into the table's variables
} HipsanGlobalEntry;

#endif
