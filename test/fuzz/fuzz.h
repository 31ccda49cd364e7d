#ifndef HIPSAN_TEST_FUZZ_H
#define HIPSAN_TEST_FUZZ_H

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A copy that may be modified, with a NUL behind it.
static inline char *copy_as_text(const uint8_t *data, size_t size) {
  char *text = calloc(size + 1, 1);
  assert(text);
  return memcpy(text, data, size);
}

#endif
