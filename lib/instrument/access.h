// Which memory an instruction touches.
#ifndef HIPSAN_INSTRUMENT_ACCESS_H
#define HIPSAN_INSTRUMENT_ACCESS_H

#include "hipsan/table.h"
#include "ir.h"

// LLVM's own tag for instructions that no sanitizer checks.
#define TAG_EXEMPT "nosanitize"
// The launch's proof covers the instruction, so the lean copy leaves it alone.
#define TAG_PROVED "hipsan.proved"

typedef struct {
  Value pointer;
  int64_t displacement; // from `pointer`, in assembly
  uint64_t bytes;
  Value length; // instead of `bytes`, if that is not a constant
  unsigned alignment;
  HipsanAccess kind;
  bool widened;
} Access;

typedef struct {
  Value instruction;
  Access accesses[2]; // a copy's source comes first
  int count;
  Value expected; // by a compare-and-swap
} MemoryOp;

typedef enum {
  OP_HARMLESS, // or exempt, or a call of code that is checked itself
  OP_CHECKABLE,
  OP_UNCHECKABLE
} OpClass;

OpClass classify(Value instruction, MemoryOp *op);

// Understands the simple loads, stores and atomics of PTX assembly.
OpClass classify_assembly(Value call, MemoryOp *op);

#endif
