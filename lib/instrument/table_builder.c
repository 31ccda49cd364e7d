#include "table_builder.h"

#include "hipsan/abi.h"
#include "places.h"
#include "target.h"
#include "variables.h"

#include <stdio.h>
#include <string.h>

uint32_t table_string(TableBuilder *table, const char *text) {
  ptrdiff_t known = shgeti(table->string_offsets, text);
  if (known >= 0)
    return table->string_offsets[known].value;
  uint32_t offset = arrlen(table->strings);
  append_text(&table->strings, text, strlen(text) + 1);
  shput(table->string_offsets, text, offset);
  return offset;
}

static void add_frames(TableBuilder *table, Value instruction, Value owner) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  if (!location) {
    HipsanFrameEntry frame = {.function = table_string(table, name_of(owner))};
    arrput(table->frames, frame);
  }
  for (; location; location = LLVMDILocationGetInlinedAt(location)) {
    char *path = location_path(location);
    HipsanFrameEntry frame = {
        table_string(table,
                     bridge_scope_function(LLVMDILocationGetScope(location))),
        table_string(table, path), LLVMDILocationGetLine(location),
        LLVMDILocationGetColumn(location)};
    arrfree(path);
    arrput(table->frames, frame);
  }
}

// Each copy has debug scopes of its own, so sites are compared by content.
static char *site_key(const TableBuilder *table, const HipsanSiteEntry *site) {
  char *key = NULL;
  arrput(key, (char)('0' + site->access));
  for (ptrdiff_t i = site->frames.first; i < arrlen(table->frames); ++i) {
    const HipsanFrameEntry *frame = &table->frames[i];
    char text[40];
    append_text(&key, text,
                snprintf(text, sizeof text, " %x:%x:%x:%x", frame->function,
                         frame->file, frame->line, frame->column));
  }
  arrput(key, 0);
  return key;
}

uint32_t table_site(TableBuilder *table, Value instruction, HipsanAccess kind,
                    Value owner) {
  HipsanSiteEntry site = {.access = kind,
                          .frames.first = arrlen(table->frames)};
  add_frames(table, instruction, owner);
  site.alternatives.first = arrlen(table->frames);
  site.frames.count = site.alternatives.first - site.frames.first;
  Value others = get_tag(instruction, TAG_ALTERNATIVES);
  site.alternatives.count = others ? LLVMGetMDNodeNumOperands(others) / 2 : 0;
  for (int i = 0; i < (int)site.alternatives.count; ++i) {
    HipsanFrameEntry frame = table->frames[site.frames.first];
    frame.line = field_number(others, 2 * i);
    frame.column = field_number(others, 2 * i + 1);
    arrput(table->frames, frame);
  }

  char *key = site_key(table, &site);
  ptrdiff_t known = shgeti(table->site_indices, key);
  uint32_t index =
      known < 0 ? arrlen(table->sites) : table->site_indices[known].value;
  if (known < 0) {
    shput(table->site_indices, key, index);
    arrput(table->sites, site);
  } else {
    arrsetlen(table->frames, site.frames.first);
  }
  arrfree(key);
  return index;
}

uint32_t table_variable(TableBuilder *table, LLVMMetadataRef description) {
  ptrdiff_t known = hmgeti(table->variable_indices, description);
  if (known >= 0)
    return table->variable_indices[known].value;
  uint32_t index = arrlen(table->variables);
  if (index == HIPSAN_NO_INDEX)
    return index;
  Value node =
      LLVMMetadataAsValue(LLVMGetModuleContext(table->module), description);
  HipsanVariableEntry variable = {
      field_number(node, VARIABLE_KIND),
      table_string(table, field_text(node, VARIABLE_NAME)),
      table_string(table, field_text(node, VARIABLE_FILE)),
      field_number(node, VARIABLE_LINE)};
  arrput(table->variables, variable);
  hmput(table->variable_indices, description, index);
  return index;
}

static Value global_entry(Value address, uint64_t bytes, uint64_t variable) {
  Value fields[] = {address, int_constant(address, 64, bytes),
                    int_constant(address, 64, variable)};
  return LLVMConstStructInContext(context_of(address), fields, 3, false);
}

static Type flat_pointer(const TableBuilder *table) {
  return LLVMPointerTypeInContext(LLVMGetModuleContext(table->module),
                                  SPACE_FLAT);
}

static bool is_program_data(Value global) {
  const char *section = LLVMGetSection(global);
  return address_space(global) != SPACE_SHARED &&
         !(section && starts_with(section, "llvm.")) &&
         !starts_with(name_of(global), "llvm.") &&
         !starts_with(name_of(global), "__hip_cuid") &&
         !starts_with(name_of(global), "__oclc_") &&
         LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage &&
         (LLVMGetFirstUse(global) || LLVMIsExternallyInitialized(global));
}

void table_open(TableBuilder *table, LLVMModuleRef module) {
  *table = (TableBuilder){.module = module};
  sh_new_arena(table->string_offsets);
  sh_new_arena(table->site_indices);
  table_string(table, "");
  FOR_EACH_GLOBAL(global, module) {
    Variable variable;
    if (!is_program_data(global) ||
        !as_variable(LLVMGetModuleDataLayout(module), global, &variable) ||
        !variable.bytes)
      continue;
    uint32_t index =
        table_variable(table, describe_variable(global, variable.kind));
    Value address = LLVMConstPointerCast(global, flat_pointer(table));
    arrput(table->globals, global_entry(address, variable.bytes, index));
  }
}

static void add_global(LLVMModuleRef module, const char *name, Value content) {
  Value global = LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(content), name,
                                             SPACE_GLOBAL);
  LLVMSetInitializer(global, content);
  LLVMSetAlignment(global, 8);
  LLVMSetExternallyInitialized(global, true);
  if (is_amdgcn(module))
    LLVMSetVisibility(global, LLVMProtectedVisibility);
  bridge_keep_global(global);
}

static HipsanSpan append_section(char **bytes, const void *items, size_t count,
                                 size_t item_bytes) {
  while (arrlen(*bytes) % 8)
    arrput(*bytes, 0);
  HipsanSpan span = {arrlen(*bytes), count};
  append_text(bytes, items, count * item_bytes);
  return span;
}

void table_emit(TableBuilder *table) {
  HipsanTableHeader header = {.magic = HIPSAN_TABLE_MAGIC,
                              .version = HIPSAN_ABI_VERSION,
                              .global_count = arrlen(table->globals)};
  char *bytes = NULL;
  arrsetlen(bytes, sizeof header);
#define SECTION(name)                                                          \
  header.name = append_section(&bytes, table->name, arrlen(table->name),       \
                               sizeof *table->name);                           \
  arrfree(table->name)
  SECTION(kernels);
  SECTION(arguments);
  SECTION(slots);
  SECTION(limits);
  SECTION(sites);
  SECTION(frames);
  SECTION(variables);
  SECTION(proof_words);
  SECTION(strings);
#undef SECTION
  header.bytes = arrlen(bytes);
  memcpy(bytes, &header, sizeof header);
  add_global(table->module, HIPSAN_TABLE_SYMBOL,
             LLVMConstStringInContext2(LLVMGetModuleContext(table->module),
                                       bytes, header.bytes, true));
  arrfree(bytes);

  Value unused = global_entry(LLVMConstNull(flat_pointer(table)), 0, 0);
  arrput(table->globals, unused);
  add_global(table->module, HIPSAN_GLOBALS_SYMBOL,
             LLVMConstArray2(LLVMTypeOf(unused), table->globals,
                             arrlen(table->globals)));
  arrfree(table->globals);
  shfree(table->string_offsets);
  shfree(table->site_indices);
  hmfree(table->variable_indices);
}
