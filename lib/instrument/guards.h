// Early guards. The optimizer deletes a bad access to a private array or a
// constant table, or moves the array into registers, so a guard notes the
// offset before it can. A guard is a call that costs nothing in the optimizer's
// heuristics. Nearly all fold away; the rest become checks in the copies and
// vanish from the original.
#ifndef HIPSAN_INSTRUMENT_GUARDS_H
#define HIPSAN_INSTRUMENT_GUARDS_H

#include "access.h"

typedef struct {
  Value offset;
  uint64_t bytes, variable_bytes;
  HipsanAccess kind;
  Value variable; // as describe_variable made it
} Guard;

// Lets guards see through local pointer variables. The optimizer would promote
// those and delete the bad access in a single step.
void promote_pointer_variables(Value function);
bool add_guards(Value function);
bool as_guard(Value instruction, Guard *guard);
bool is_guarded(const MemoryOp *op, const Access *access);
bool remove_folded_guards(Value function);
bool remove_all_guards(Value function);

#endif
