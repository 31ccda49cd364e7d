// Start-up: the options, the suppression file and the kernel filters.
#include "runtime/report/settings.h"
#include "runtime/report/ending.h"
#include "runtime/report/output.h"
#include "runtime/report/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

// Declared weak here, and plainly in the header that programs include.
__attribute__((weak, visibility("default"))) const char *
__hipsan_default_options(void);

Suppressions suppressions;

// Options and suppressions point into these for the life of the process.
static char *default_options, *user_options, *suppressions_text;

static void read_options(const char *source, const char *text, char **copy) {
  ParseError error;
  if (!text)
    return;
  *copy = strdup(text);
  if (!*copy)
    fatal("out of memory");
  if (!flags_parse(&flags, *copy, &error))
    fatal("%s: %s", source, error.text);
}

static void read_suppressions(const char *path) {
  FILE *file = fopen(path, "re");
  // One byte more than the limit shows that the file is beyond it.
  suppressions_text = malloc(MAX_SUPPRESSIONS_BYTES + 2);
  size_t length =
      file && suppressions_text
          ? fread(suppressions_text, 1, MAX_SUPPRESSIONS_BYTES + 1, file)
          : 0;
  if (!file || !suppressions_text || ferror(file))
    fatal("cannot read the suppressions in %s: %s", path, strerror(errno));
  fclose(file);
  suppressions_text[length] = 0;
  ParseError error;
  if (!suppressions_parse(&suppressions, suppressions_text, length, &error))
    fatal("suppressions in %s: %s", path, error.text);
}

static void initialize(void) {
  flags_set_defaults(&flags);
  if (__hipsan_default_options)
    read_options("__hipsan_default_options", __hipsan_default_options(),
                 &default_options);
  read_options("HIPSAN_OPTIONS", getenv("HIPSAN_OPTIONS"), &user_options);
  if (flags.help)
    flags_print_help(stderr);
  output_init();
  if (*flags.suppressions)
    read_suppressions(flags.suppressions);
  findings_init();
  ending_init();
}

void report_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialize);
}

static bool any_pattern_matches(const char *patterns, const char *symbol,
                                const char *name) {
  while (*(patterns += strspn(patterns, "; "))) {
    size_t length = strcspn(patterns, ";"), trimmed = length;
    while (patterns[trimmed - 1] == ' ')
      trimmed--;
    if (pattern_matches(patterns, trimmed, name) ||
        (trimmed == strlen(symbol) && !strncmp(patterns, symbol, trimmed)))
      return true;
    patterns += length;
  }
  return false;
}

bool report_checks_kernel(const char *symbol) {
  if (!*flags.include_kernels && !*flags.exclude_kernels)
    return true;
  char *name = demangle(symbol);
  bool checks =
      !name || ((!*flags.include_kernels ||
                 any_pattern_matches(flags.include_kernels, symbol, name)) &&
                !any_pattern_matches(flags.exclude_kernels, symbol, name));
  free(name);
  return checks;
}
