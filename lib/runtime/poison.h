// Tells host ASan, if the program has it, about host-visible GPU memory.
#ifndef HIPSAN_RUNTIME_POISON_H
#define HIPSAN_RUNTIME_POISON_H

#include "runtime/objects.h"

__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *address, size_t bytes);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *address, size_t bytes);

__attribute__((weak, visibility("default"))) void *
__asan_region_is_poisoned(void *address, size_t bytes);
__attribute__((weak, visibility("default"))) const char *
__asan_locate_address(void *address, char *name, size_t name_bytes, void **base,
                      size_t *bytes);

static inline void poison(uint64_t first, uint64_t end) {
  if (__asan_poison_memory_region)
    __asan_poison_memory_region((void *)first, end - first);
}

static inline void unpoison(uint64_t first, uint64_t end) {
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region((void *)first, end - first);
}

// Before the vendor gets the memory back. Of a block that is too large to be
// held only the redzone was poisoned, and its shadow need not be touched.
static inline void unpoison_object(Object *object) {
  if (object->is_poisoned)
    unpoison(object->queue ? object->base : object_end(object), object->end);
  object->is_poisoned = false;
}

#endif
