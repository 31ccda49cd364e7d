// Roots whose size the compiler knows: private, shared and global variables.
#ifndef HIPSAN_INSTRUMENT_VARIABLES_H
#define HIPSAN_INSTRUMENT_VARIABLES_H

#include "hipsan/table.h"
#include "ir.h"

typedef struct {
  HipsanVariableKind kind;
  uint64_t bytes; // 0 for dynamic shared memory
} Variable;

// `root` may be NULL.
bool as_variable(LLVMTargetDataRef layout, Value root, Variable *variable);
// The type of a struct parameter that is passed in memory, otherwise NULL.
Type in_memory_type(Value parameter);
unsigned parameter_index(Value parameter);

// A node of the variable's kind, name, file and line, which outlives it.
LLVMMetadataRef describe_variable(Value root, HipsanVariableKind kind);
enum { VARIABLE_KIND, VARIABLE_NAME, VARIABLE_FILE, VARIABLE_LINE };

#endif
