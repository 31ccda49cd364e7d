// hipsan report: merges saved findings into one report, as text or SARIF.
#include "driver/report.h"
#include "driver/commands.h"
#include "driver/support.h"
#include "runtime/report/parse.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

enum { STATUS_CLEAN, STATUS_FINDINGS, STATUS_TROUBLE };

static const char usage[] =
    "usage: hipsan report [--format=text|sarif] [--source-root=DIR] FILE...\n"
    "Merges the files that the json_path option wrote; - is standard input.\n"
    "Exits with 0 if they hold no finding, 1 if they do, and 2 on trouble.\n";

static _Noreturn void give_up(const char *what, const char *name) {
  fprintf(stderr, "hipsan: %s %s: %s\n", what, name, strerror(errno));
  exit(STATUS_TROUBLE);
}

static bool read_file(Merger *merger, const char *name) {
  FILE *file = strcmp(name, "-") ? fopen(name, "r") : stdin;
  if (file)
    merger_read(merger, file, name, stderr);
  bool failed = !file || ferror(file);
  if (failed)
    fprintf(stderr, "hipsan: cannot read %s: %s\n", name, strerror(errno));
  if (file && file != stdin)
    fclose(file);
  return !failed;
}

static void print_text(const json_t *records, long long dropped_sites) {
  json_t *record;
  size_t i, count = json_array_size(records);
  json_array_foreach(records, i, record) {
    record_print(stdout, record, terminal_has_color(STDOUT_FILENO));
    putchar('\n');
  }
  printf("hipsan: %zu distinct finding%s\n", count, count == 1 ? "" : "s");
  if (dropped_sites)
    printf("hipsan: %lld more faulty sites were dropped: the error buffer was "
           "full\n",
           dropped_sites);
}

static void print_sarif(const json_t *records, long long dropped_sites,
                        const char *source_root) {
  char *root = realpath(source_root, NULL);
  if (!root)
    give_up("cannot find", source_root);
  json_dumpf(sarif_log(records, dropped_sites, root), stdout, JSON_INDENT(2));
  putchar('\n');
  free(root);
}

int report_command(int argc, char **argv) {
  static const struct option options[] = {
      {"format", required_argument, NULL, 'f'},
      {"source-root", required_argument, NULL, 'r'},
      {"help", no_argument, NULL, 'h'},
      {0}};
  const char *format = "text", *source_root = ".";
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) > 0;)
    if (option == 'f') {
      format = optarg;
    } else if (option == 'r') {
      source_root = optarg;
    } else {
      fputs(usage, option == 'h' ? stdout : stderr);
      return option == 'h' ? STATUS_CLEAN : STATUS_TROUBLE;
    }
  bool as_sarif = names_equal(format, "sarif");
  if (optind == argc || !(as_sarif || names_equal(format, "text"))) {
    fputs(usage, stderr);
    return STATUS_TROUBLE;
  }

  Merger merger = {0};
  bool read_all = true;
  for (int i = optind; i < argc; i++)
    read_all &= read_file(&merger, argv[i]);
  json_t *records = merger_records(&merger);
  if (as_sarif)
    print_sarif(records, merger.dropped_sites, source_root);
  else
    print_text(records, merger.dropped_sites);
  if (fflush(stdout) || ferror(stdout))
    give_up("cannot write", "the report");
  if (merger.bad_lines)
    fprintf(stderr, "hipsan: %lld line%s could not be read\n", merger.bad_lines,
            merger.bad_lines == 1 ? "" : "s");
  if (!read_all || merger.bad_lines)
    return STATUS_TROUBLE;
  return json_array_size(records) || merger.dropped_sites ? STATUS_FINDINGS
                                                          : STATUS_CLEAN;
}
