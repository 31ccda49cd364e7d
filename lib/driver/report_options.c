// hipsan options: the list that help=1 prints, or the manual's table.
#include "driver/commands.h"
#include "driver/support.h"
#include "runtime/report/parse.h"

int options_command(int argc, char **argv) {
  if (argc == 1)
    flags_print_help(stdout);
  else if (argc == 2 && IS_ANY(argv[1], "--markdown"))
    flags_print_reference(stdout);
  else
    fail("usage: hipsan options [--markdown]");
  return 0;
}
