// Nothing is ever removed, so every list grows by compare-and-swap and no lock
// can be left held across fork.
#include "runtime/report/depot.h"
#include "runtime/report/report.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

enum {
  BUCKET_BITS = 18,
  MAX_STACKS = 1 << 20,
  // A walk that strays into changing data would otherwise fill the depot.
  MAX_STRAYED_STACKS = 1 << 16
};

static Stack *buckets[1 << BUCKET_BITS];
static Stack *stacks_by_id[MAX_STACKS];
static uint64_t stack_count, strayed_count;
static Module *modules;

#define PUSH(head, node)                                                       \
  do {                                                                         \
    (node)->next = __atomic_load_n(head, __ATOMIC_ACQUIRE);                    \
  } while (!__sync_bool_compare_and_swap(head, (node)->next, node))

static const Module *intern_module(const struct dl_phdr_info *info) {
  for (Module *known = __atomic_load_n(&modules, __ATOMIC_ACQUIRE); known;
       known = known->next)
    if (known->load_bias == info->dlpi_addr &&
        !strcmp(known->loader_name, info->dlpi_name))
      return known;
  Module *module = malloc(sizeof *module);
  char *name = strdup(info->dlpi_name);
  if (!module || !name) {
    free(module);
    free(name);
    return NULL;
  }
  char *path = realpath(*name ? name : "/proc/self/exe", NULL);
  *module = (Module){NULL, info->dlpi_addr, name, path ? path : name};
  PUSH(&modules, module);
  return module;
}

static int assign_module(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  Stack *stack = data;
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
      continue;
    for (uint32_t frame = 0; frame < stack->depth; frame++)
      if (stack->pcs[frame] - info->dlpi_addr - segment->p_vaddr <
          segment->p_memsz)
        stack->modules[frame] = intern_module(info);
  }
  return 0;
}

static __attribute__((noinline)) StackId insert(Stack **bucket, uint64_t hash,
                                                const uintptr_t *pcs,
                                                uint32_t depth) {
  Stack *stack = calloc(1, sizeof *stack + 2 * sizeof *pcs * depth);
  if (!stack)
    return 0;
  stack->hash = hash;
  stack->depth = depth;
  stack->modules = (const Module **)(stack->pcs + depth);
  memcpy(stack->pcs, pcs, depth * sizeof *pcs);
  dl_iterate_phdr(assign_module, stack);
  uint32_t code_depth = 0;
  while (code_depth < depth && stack->modules[code_depth])
    code_depth++;
  stack->code_depth = code_depth;

  if (code_depth < depth &&
      __atomic_add_fetch(&strayed_count, 1, __ATOMIC_RELAXED) >
          MAX_STRAYED_STACKS) {
    free(stack);
    return code_depth ? depot_intern(pcs, code_depth) : 0;
  }
  uint64_t id = __atomic_add_fetch(&stack_count, 1, __ATOMIC_RELAXED);
  if (id >= MAX_STACKS) {
    NOTICE_ONCE("more than %d distinct host stacks; further ones are not kept",
                MAX_STACKS);
    free(stack);
    return 0;
  }
  stack->id = (StackId)id;
  __atomic_store_n(&stacks_by_id[id], stack, __ATOMIC_RELEASE);
  PUSH(bucket, stack);
  return stack->id;
}

StackId depot_intern(const uintptr_t *pcs, uint32_t depth) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = 0;
  for (uint32_t i = 0; i < depth; i++)
    hash = (hash << 7 | hash >> 57) + pcs[i] * golden_ratio;
  Stack **bucket = &buckets[hash * golden_ratio >> (64 - BUCKET_BITS)];
  for (const Stack *stack = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); stack;
       stack = stack->next)
    if (stack->hash == hash && stack->depth == depth &&
        !memcmp(stack->pcs, pcs, depth * sizeof *pcs))
      return stack->id;
  return insert(bucket, hash, pcs, depth);
}

const Stack *depot_get(StackId id) {
  return __atomic_load_n(&stacks_by_id[id], __ATOMIC_ACQUIRE);
}
