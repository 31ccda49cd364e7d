// Takes pointers apart into a root and an offset from it.
#ifndef HIPSAN_INSTRUMENT_POINTERS_H
#define HIPSAN_INSTRUMENT_POINTERS_H

#include "ir.h"

// The pointer that a cast or getelementptr starts from, otherwise NULL.
Value pointer_source(Value pointer);
// Follows pointer_source to its end.
Value nearest_root(Value pointer);
// Also follows phis and selects. NULL if they lead to several roots.
Value sole_root(Value pointer);

typedef struct {
  Value index; // signed
  int64_t stride;
} OffsetTerm;

// What one step of pointer_source adds. The caller frees `terms`.
typedef struct {
  int64_t constant;
  OffsetTerm *terms;
} OffsetStep;

OffsetStep offset_step(LLVMTargetDataRef layout, Value pointer);
// Strips casts and constant offsets, adding the latter to `*offset`.
Value strip_constant_offset(LLVMTargetDataRef layout, Value pointer,
                            int64_t *offset);
// The earliest pointer whose address is the same modulo `alignment`.
Value equally_aligned(LLVMTargetDataRef layout, Value pointer,
                      unsigned alignment);

typedef struct {
  Value key, value;
} ValueMap;

// Emits the i64 offset of a pointer from its sole root, without taking the
// root's address, which would keep a private array out of registers.
Value build_root_offset(LLVMTargetDataRef layout, ValueMap **known,
                        Value pointer);

#endif
