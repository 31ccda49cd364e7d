#include "runtime/table.h"
#include "hipsan/abi.h"

#include <stdbool.h>

const char *table_check_header(const HipsanTableHeader *header) {
  if (header->magic != HIPSAN_TABLE_MAGIC)
    return "its kernel table is damaged";
  if (header->version != HIPSAN_ABI_VERSION)
    return "it was compiled by another version of hipsan; rebuild it, or run "
           "it with the libhipsan.so of that version";
  if (header->bytes < sizeof *header || header->bytes > TABLE_MAX_BYTES ||
      header->global_count > TABLE_MAX_BYTES / sizeof(HipsanGlobalEntry))
    return "its kernel table has an impossible size";
  return NULL;
}

static bool fits(uint64_t first, uint64_t count, uint64_t limit) {
  return first <= limit && count <= limit - first;
}

static bool is_within(HipsanSpan part, HipsanSpan whole) {
  return fits(part.first, part.count, whole.count);
}

static const void *array_at(const HipsanTableHeader *header, HipsanSpan span,
                            size_t element_bytes) {
  return span.first % 8 == 0 &&
                 fits(span.first, span.count * element_bytes, header->bytes)
             ? (const char *)header + span.first
             : NULL;
}

static bool is_string(const Table *table, uint32_t offset) {
  return offset < table->header->strings.count;
}

static bool is_valid_slot(const Table *table, const HipsanKernelEntry *kernel,
                          uint32_t index) {
  const HipsanSlotEntry *slot = &table->slots[kernel->slots.first + index];
  switch (slot->source) {
  case HIPSAN_SLOT_IN_ARGUMENT:
    return slot->argument < kernel->arguments.count &&
           fits(slot->offset, sizeof(uint64_t),
                table->arguments[kernel->arguments.first + slot->argument]
                    .bytes);
  case HIPSAN_SLOT_BEHIND_SLOT:
    return slot->argument < index;
  case HIPSAN_SLOT_IN_VARIABLE:
    return is_string(table, slot->argument);
  default:
    return false;
  }
}

static bool has_valid_arguments(const Table *table,
                                const HipsanKernelEntry *kernel) {
  const HipsanArgumentEntry *arguments =
      table->arguments + kernel->arguments.first;
  for (uint32_t index = 0; index < kernel->arguments.count; ++index)
    if (!fits(arguments[index].offset, arguments[index].bytes,
              kernel->argument_bytes))
      return false;
  for (uint32_t index = 0; index < kernel->slots.count; ++index)
    if (!is_valid_slot(table, kernel, index))
      return false;
  for (uint32_t index = 0; index < kernel->limits.count; ++index)
    if (table->limits[kernel->limits.first + index].slot >= kernel->slots.count)
      return false;
  return true;
}

static bool has_valid_kernels(const Table *table) {
  const HipsanTableHeader *header = table->header;
  // Kernels own their entries, which keeps the work linear in the table's size.
  uint64_t arguments = 0, slots = 0, limits = 0;
  for (uint32_t index = 0; index < header->kernels.count; ++index) {
    const HipsanKernelEntry *kernel = &table->kernels[index];
    arguments += kernel->arguments.count;
    slots += kernel->slots.count;
    limits += kernel->limits.count;
    if (!is_string(table, kernel->name) ||
        !is_within(kernel->arguments, header->arguments) ||
        !is_within(kernel->slots, header->slots) ||
        !is_within(kernel->limits, header->limits) ||
        limits > header->limits.count ||
        !is_within(kernel->proof_words, header->proof_words) ||
        arguments > header->arguments.count || slots > header->slots.count ||
        kernel->slots.count > HIPSAN_NO_INDEX ||
        kernel->argument_bytes > TABLE_MAX_ARGUMENT_BYTES ||
        !has_valid_arguments(table, kernel))
      return false;
  }
  return true;
}

static bool has_valid_sources(const Table *table) {
  const HipsanTableHeader *header = table->header;
  for (uint32_t index = 0; index < header->sites.count; ++index) {
    const HipsanSiteEntry *site = &table->sites[index];
    if (site->access > HIPSAN_ACCESS_FREE || !site->frames.count ||
        !is_within(site->frames, header->frames) ||
        !is_within(site->alternatives, header->frames))
      return false;
  }
  for (uint32_t index = 0; index < header->frames.count; ++index)
    if (!is_string(table, table->frames[index].function) ||
        !is_string(table, table->frames[index].file))
      return false;
  for (uint32_t index = 0; index < header->variables.count; ++index) {
    const HipsanVariableEntry *variable = &table->variables[index];
    if (variable->kind > HIPSAN_VARIABLE_ARGUMENT ||
        !is_string(table, variable->name) || !is_string(table, variable->file))
      return false;
  }
  return true;
}

const char *table_open(Table *table, const void *data, size_t bytes) {
  const HipsanTableHeader *header = data;
  if (bytes < sizeof *header || header->bytes > bytes)
    return "its kernel table is cut short";
  const char *problem = table_check_header(header);
  if (problem)
    return problem;
  table->header = header;
#define LOCATE(name)                                                           \
  (table->name = array_at(header, header->name, sizeof *table->name))
  bool is_valid = LOCATE(kernels) && LOCATE(arguments) && LOCATE(slots) &&
                  LOCATE(limits) && LOCATE(sites) && LOCATE(frames) &&
                  LOCATE(variables) && LOCATE(proof_words) && LOCATE(strings) &&
                  header->strings.count &&
                  !table->strings[header->strings.count - 1] &&
                  has_valid_kernels(table) && has_valid_sources(table);
#undef LOCATE
  return is_valid ? NULL : "its kernel table is damaged";
}
