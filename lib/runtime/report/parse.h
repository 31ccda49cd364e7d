// The parsers of what users type: options, suppressions and name patterns.
#ifndef HIPSAN_REPORT_PARSE_H
#define HIPSAN_REPORT_PARSE_H

#include "runtime/report/flags.h"
#include "runtime/report/record.h"

#include <string.h>

#define MAX_OPTIONS_BYTES (64 << 10)
#define MAX_SUPPRESSIONS_BYTES (16 << 20)

typedef struct {
  char text[512];
} ParseError;

// Fills in `error` and returns false.
bool parse_fail(ParseError *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Editors on Windows start UTF-8 text with one.
static inline size_t byte_order_mark_length(const char *text) {
  return strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
}

// Ignores letter case, and takes '-' and '_' for the same.
bool names_equal(const char *typed, const char *name);

// The name that takes the fewest edits to become `typed`.
const char *nearest_name(const char *typed, const char *const *names,
                         size_t count);

// ASan's patterns: a substring, in which '*' stands for anything, '^' for the
// start and '$' for the end.
bool pattern_matches(const char *pattern, size_t length, const char *text);

void flags_set_defaults(Flags *values);

// Text options point into `text`, which is modified.
bool flags_parse(Flags *values, char *text, ParseError *error);

void flags_print_help(FILE *out);
void flags_print_reference(FILE *out); // a Markdown table

typedef struct {
  const char *type, *pattern;
  long long uses;
} Suppression;

typedef struct {
  Suppression *entries;
  size_t count;
} Suppressions;

// The entries point into `text`, which is modified and has a 0 behind `length`.
bool suppressions_parse(Suppressions *list, char *text, size_t length,
                        ParseError *error);

// The first entry that covers the record, or null.
Suppression *suppressions_match(const Suppressions *list, const json_t *record);

#endif
