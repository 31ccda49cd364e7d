// hipsan-symbolizer MODULE ADDRESS...: prints the source frames of each
// address, innermost first. A frame is six fields that each end in a NUL:
// module, address, function, file, line and column.
//
// It is a process of its own because libdw cannot be linked statically into a
// shared library, and so that damaged debug information cannot crash the
// program under test.
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *module;
  Dwarf_Addr module_address, address; // the second as the DWARF counts
  const char *symbol;
  Dwarf_Die *unit;
  // The position in the next function to be printed.
  const char *file;
  int line, column;
} Query;

static const char *string_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static int number_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return (int)value;
}

static void print_frame(Query *query, const char *function) {
  const char *directory = query->file && query->file[0] != '/'
                              ? string_attribute(query->unit, DW_AT_comp_dir)
                              : NULL;
  printf("%s%c0x%" PRIx64 "%c%s%c", query->module, 0, query->module_address, 0,
         function ? function : "", 0);
  if (directory)
    printf("%s/", directory);
  printf("%s%c%d%c%d%c", query->file ? query->file : "", 0, query->line, 0,
         query->column, 0);
}

static void print_function(Query *query, Dwarf_Die *die) {
  bool inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;
  const char *name = inlined ? NULL : query->symbol;
  if (!name)
    name = string_attribute(die, DW_AT_linkage_name);
  print_frame(query, name ? name : string_attribute(die, DW_AT_name));
  Dwarf_Files *files;
  if (!inlined || dwarf_getsrcfiles(query->unit, &files, NULL))
    return;
  query->file =
      dwarf_filesrc(files, number_attribute(die, DW_AT_call_file), NULL, NULL);
  query->line = number_attribute(die, DW_AT_call_line);
  query->column = number_attribute(die, DW_AT_call_column);
}

// dwarf_getscopes would miss the functions that clang nests in namespaces.
static bool print_functions_below(Query *query, Dwarf_Die *parent) {
  Dwarf_Die die;
  for (int end = dwarf_child(parent, &die); !end;
       end = dwarf_siblingof(&die, &die)) {
    int tag = dwarf_tag(&die);
    bool is_function =
        tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_function && dwarf_haspc(&die, query->address) > 0) {
      print_functions_below(query, &die);
      print_function(query, &die);
      return true;
    }
    if (print_functions_below(query, &die))
      return true;
  }
  return false;
}

// clang writes no .debug_aranges, which dwfl_module_addrdie needs.
static bool print_debug_frames(Query *query, Dwfl_Module *module) {
  Dwarf_Addr bias;
  while ((query->unit = dwfl_module_nextcu(module, query->unit, &bias))) {
    query->address = query->module_address - bias;
    if (dwarf_haspc(query->unit, query->address) <= 0)
      continue;
    Dwarf_Line *line = dwarf_getsrc_die(query->unit, query->address);
    query->file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &query->line);
    dwarf_linecol(line, &query->column);
    // With -gsplit-dwarf the functions are in a unit of another file.
    Dwarf_Die split = {0};
    dwarf_cu_info(query->unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return print_functions_below(query, split.addr ? &split : query->unit);
  }
  return false;
}

int main(int argc, char **argv) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo =
                                               dwfl_standard_find_debuginfo};
  Dwfl *session = NULL;
  Dwfl_Module *module = NULL;
  for (int i = 1; i + 1 < argc; i += 2) {
    if (i == 1 || strcmp(argv[i], argv[i - 2]) != 0) {
      dwfl_end(session);
      session = dwfl_begin(&callbacks);
      module = dwfl_report_elf(session, argv[i], argv[i], -1, 0, true);
      dwfl_report_end(session, NULL, NULL);
    }
    Query query = {.module = argv[i],
                   .module_address = strtoull(argv[i + 1], NULL, 0)};
    if (module)
      query.symbol = dwfl_module_addrname(module, query.module_address);
    if (!module || !print_debug_frames(&query, module))
      print_frame(&query, query.symbol);
  }
  dwfl_end(session);
  return fflush(stdout) != 0;
}
