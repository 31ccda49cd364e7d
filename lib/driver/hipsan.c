// hipsan: runs programs, merges their reports and describes the toolchain.
#include "driver/commands.h"
#include "driver/support.h"

#include <string.h>

static const struct {
  const char *name, *arguments, *purpose;
  int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "[--cpu] PROGRAM [ARG...]",
     "run with the runtime preloaded; --cpu needs no GPU", run_command},
    {"flags", "[--compile] [--link] [--compiler=CLANG] [FLAG...]",
     "print the flags for a plain clang++ or amdclang++", flags_command},
    {"info", "[--rocm]", "show the toolchain, the devices and what is missing",
     info_command},
    {"report", "[--format=text|sarif] FILE...",
     "merge the findings that json_path saved", report_command},
    {"options", "", "list the options of HIPSAN_OPTIONS", options_command},
};

static void print_usage(FILE *stream) {
  fputs("Build with checks:\n"
        "  hipsan-cc -fsanitize=address -g --offload-arch=gfx942 app.hip -o "
        "app\n\nCommands:\n",
        stream);
  for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
    fprintf(stream, "  hipsan %s %s\n      %s\n", commands[i].name,
            commands[i].arguments, commands[i].purpose);
  fputs("\nHIPSAN_OPTIONS=help=1 makes a checked program list its options.\n",
        stream);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return 2;
  }
  if (IS_ANY(argv[1], "help", "--help", "-h")) {
    print_usage(stdout);
    return 0;
  }
  if (IS_ANY(argv[1], "version", "--version")) {
    puts("hipsan " HIPSAN_VERSION);
    return 0;
  }
  for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
    if (!strcmp(argv[1], commands[i].name))
      return commands[i].run(argc - 1, argv + 1);
  fail("unknown command '%s'; `hipsan help` lists them", argv[1]);
}
