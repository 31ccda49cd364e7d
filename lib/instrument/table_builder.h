// Collects the module's table, and emits it.
#ifndef HIPSAN_INSTRUMENT_TABLE_BUILDER_H
#define HIPSAN_INSTRUMENT_TABLE_BUILDER_H

#include "hipsan/table.h"
#include "ir.h"

typedef struct {
  char *key;
  uint32_t value;
} IndexByText;

typedef struct {
  LLVMModuleRef module;
  HipsanKernelEntry *kernels;
  HipsanArgumentEntry *arguments;
  HipsanSlotEntry *slots;
  HipsanLimitEntry *limits;
  HipsanSiteEntry *sites;
  HipsanFrameEntry *frames;
  HipsanVariableEntry *variables;
  uint32_t *proof_words;
  char *strings;
  Value *globals; // constants in the form of HipsanGlobalEntry

  IndexByText *string_offsets, *site_indices;
  struct {
    LLVMMetadataRef key;
    uint32_t value;
  } *variable_indices;
} TableBuilder;

// Starts with the module's global variables, so call it before adding any.
void table_open(TableBuilder *table, LLVMModuleRef module);
uint32_t table_string(TableBuilder *table, const char *text);
// Accesses of one kind from one place share a site, in unrolled loops and in
// all copies. `owner` names the function where debug information does not.
uint32_t table_site(TableBuilder *table, Value instruction, HipsanAccess kind,
                    Value owner);
// Takes a node from describe_variable.
uint32_t table_variable(TableBuilder *table, LLVMMetadataRef description);
// Adds the table's globals to the module and frees the builder's memory.
void table_emit(TableBuilder *table);

#endif
