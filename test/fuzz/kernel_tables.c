#include "fuzz.h"
#include "runtime/table.h"

static volatile size_t sink;

static void read_frames(const Table *table, HipsanSpan span) {
  for (uint32_t i = span.first; i < span.first + span.count; i++)
    sink = strlen(table->strings + table->frames[i].function) + strlen(table->strings + table->frames[i].file);
}

static void read_kernel(const Table *table, const HipsanKernelEntry *kernel) {
  sink = strlen(table->strings + kernel->name);
  for (uint32_t i = 0; i < kernel->slots.count; i++) {
    HipsanSlotEntry slot = table->slots[kernel->slots.first + i];
    HipsanArgumentEntry argument = table->arguments[kernel->arguments.first + slot.argument];
    assert((uint64_t)argument.offset + slot.offset + 8 <= kernel->argument_bytes);
  }
  for (uint32_t i = 0; i < kernel->proof_words.count; i++)
    sink = table->proof_words[kernel->proof_words.first + i];
}

// Follows every index of a table that was accepted, as the runtime may.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Table table;
  if (table_open(&table, data, size))
    return 0;
  for (uint32_t i = 0; i < table.header->kernels.count; i++)
    read_kernel(&table, &table.kernels[i]);
  for (uint32_t i = 0; i < table.header->sites.count; i++) {
    read_frames(&table, table.sites[i].frames);
    read_frames(&table, table.sites[i].alternatives);
  }
  for (uint32_t i = 0; i < table.header->variables.count; i++)
    sink = strlen(table.strings + table.variables[i].name) + strlen(table.strings + table.variables[i].file);
  return 0;
}
