// Host memory and an ordered map. Running out of memory ends the process.
#ifndef HIPSAN_RUNTIME_SUPPORT_H
#define HIPSAN_RUNTIME_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define EXPORT __attribute__((visibility("default")))
#define MIB (UINT64_C(1) << 20)

void *allocate_zeroed(size_t count, size_t bytes);
void *duplicate(const void *original, size_t bytes);
#define NEW(type, count) ((type *)allocate_zeroed(count, sizeof(type)))

void *grow_array(void *items, size_t count, size_t item_bytes);
// Adds an element to an array that only ever grows through this macro.
#define APPEND(items, count, ...)                                              \
  ((items) = grow_array(items, count, sizeof *(items)),                        \
   (items)[(count)++] = (__VA_ARGS__))

static inline uint64_t address_of(const void *pointer) {
  return (uintptr_t)pointer;
}

static inline uint64_t saturating_add(uint64_t left, uint64_t right) {
  return left + right < left ? UINT64_MAX : left + right;
}

static inline uint64_t saturating_multiply(uint64_t left, uint64_t right) {
  uint64_t product;
  return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

// From words to non-null pointers; empty when zeroed. The caller locks.
typedef struct {
  void *judy;
} Map;

void *map_get(const Map *map, uint64_t key);
void map_put(Map *map, uint64_t key, void *value);
// Returns the value that was removed, if any.
void *map_remove(Map *map, uint64_t key);
void *map_at_or_before(const Map *map, uint64_t key);
// Also moves `key` to the entry that it finds.
void *map_at_or_after(const Map *map, uint64_t *key);
void map_clear(Map *map);

// In the order of the keys. The body may remove entries.
#define MAP_FOR_EACH(type, value, map)                                         \
  for (uint64_t value##_key = 0, once_ = 1; once_; once_ = 0)                  \
    for (type * value; (value = map_at_or_after(map, &value##_key)) &&         \
                       value##_key != UINT64_MAX;                              \
         ++value##_key)

// Copies from an address that may not be the host's, unseen by host ASan.
typedef enum { READ_DONE, READ_FAULTED, READ_FORBIDDEN } ReadResult;
ReadResult read_any_address(void *to, uint64_t from, size_t bytes);

// The path of a loaded library whose file name starts with `prefix`, or NULL.
const char *find_loaded_library(const char *prefix);

#endif
