// Allocation, growing arrays and messages, for every part of the CPU device.
#ifndef HIPSAN_CPU_SUPPORT_H
#define HIPSAN_CPU_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define ARRAY(Type)                                                            \
  struct {                                                                     \
    Type *items;                                                               \
    size_t count;                                                              \
  }
#define PUSH(array, ...)                                                       \
  ((array).items = (__typeof__((array).items))grow(                            \
       (void *)(array).items, (array).count, sizeof((array).items[0])),        \
   (array).items[(array).count++] = (__VA_ARGS__))
#define FOR_EACH(item, array)                                                  \
  for (__typeof__((array).items + 0) item = (array).items;                     \
       item && item < (array).items + (array).count; ++item)
#define CLEAR(array)                                                           \
  (free((void *)(array).items), (array).items = NULL, (array).count = 0)

// These end the process when the host has no memory left.
void *allocate(size_t bytes); // zeroed
void *duplicate(const void *data, size_t bytes);
void *grow(void *items, size_t count, size_t item_bytes);
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);

__attribute__((format(printf, 1, 2))) void notice(const char *pattern, ...);
__attribute__((format(printf, 1, 2), noreturn)) void fatal(const char *pattern,
                                                           ...);

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}
static inline bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

#endif
