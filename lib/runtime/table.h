// A code object's kernel table, as read back from a device.
#ifndef HIPSAN_RUNTIME_TABLE_H
#define HIPSAN_RUNTIME_TABLE_H

#include "hipsan/table.h"

#include <stddef.h>

#define TABLE_MAX_BYTES (UINT32_C(1) << 30)
#define TABLE_MAX_ARGUMENT_BYTES (UINT32_C(1) << 20)

// After table_open(), every index and string in it is in range.
typedef struct {
  const HipsanTableHeader *header;
  const HipsanKernelEntry *kernels;
  const HipsanArgumentEntry *arguments;
  const HipsanSlotEntry *slots;
  const HipsanLimitEntry *limits;
  const HipsanSiteEntry *sites;
  const HipsanFrameEntry *frames;
  const HipsanVariableEntry *variables;
  const uint32_t *proof_words;
  const char *strings;
} Table;

// These return what is wrong, or NULL.
const char *table_check_header(const HipsanTableHeader *header);
// `data` is 8-aligned, and must outlive the table.
const char *table_open(Table *table, const void *data, size_t bytes);

#endif
