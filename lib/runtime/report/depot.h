// Stores each distinct stack once, with the modules that it ran in.
#ifndef HIPSAN_REPORT_DEPOT_H
#define HIPSAN_REPORT_DEPOT_H

#include "runtime/report/stack.h"

// Outlives the library that it describes, so dlclose loses no stack.
typedef struct Module {
  struct Module *next;
  uintptr_t load_bias;
  char *loader_name, *path;
} Module;

typedef struct Stack {
  struct Stack *next;
  uint64_t hash;
  StackId id;
  uint32_t depth;
  uint32_t code_depth; // what follows is not code: the walk lost its way
  const Module **modules;
  uintptr_t pcs[];
} Stack;

StackId depot_intern(const uintptr_t *pcs, uint32_t depth);
const Stack *depot_get(StackId id);

#endif
