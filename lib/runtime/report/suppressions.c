// Suppression files, in ASan's syntax: one "type:pattern" on each line.
#include "runtime/report/finding.h"
#include "runtime/report/parse.h"

#include <ctype.h>
#include <stdlib.h>

#define SUPPRESSIONS_VERSION "1"

// Beside these, each kind of finding is a type. The last four are ASan's, so
// that one file can serve both tools.
static const char *const other_types[] = {"any",
                                          "kernel",
                                          "version",
                                          "interceptor_name",
                                          "interceptor_via_fun",
                                          "interceptor_via_lib",
                                          "odr_violation"};

static const char *nearest_type(const char *typed) {
  const char *best[] = {
      nearest_name(typed, finding_kind_names, FINDING_KIND_COUNT),
      nearest_name(typed, other_types,
                   sizeof other_types / sizeof *other_types)};
  return nearest_name(typed, best, 2);
}

static char *trim(char *text) {
  while (isspace((unsigned char)*text))
    text++;
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1]))
    *--end = 0;
  return text;
}

static bool parse_entry(Suppressions *list, char *line, size_t number,
                        ParseError *error) {
  char *colon = strchr(line, ':');
  if (!colon)
    return parse_fail(error, "line %zu: expected TYPE:PATTERN, not '%.100s'",
                      number, line);
  *colon = 0;
  const char *typed = trim(line), *type = nearest_type(typed);
  const char *pattern = trim(colon + 1);
  if (!names_equal(typed, type))
    return parse_fail(error,
                      "line %zu: unknown type '%.100s'; did you mean '%s'?",
                      number, typed, type);
  if (!*pattern)
    return parse_fail(error, "line %zu: no pattern after '%s:'", number, type);
  if (!strcmp(type, "version"))
    return !strcmp(pattern, SUPPRESSIONS_VERSION) ||
           parse_fail(
               error,
               "line %zu: this hipsan reads version " SUPPRESSIONS_VERSION
               ", not '%.100s'",
               number, pattern);
  list->entries[list->count++] = (Suppression){type, pattern, 0};
  return true;
}

// Takes LF, CRLF or CR for the end of a line.
static char *take_line(char **cursor) {
  char *line = *cursor, *end = line + strcspn(line, "\r\n");
  *cursor = end + (!strncmp(end, "\r\n", 2) ? 2 : *end != 0);
  *end = 0;
  return line;
}

bool suppressions_parse(Suppressions *list, char *text, size_t length,
                        ParseError *error) {
  *list = (Suppressions){0};
  if (length > MAX_SUPPRESSIONS_BYTES)
    return parse_fail(error, "larger than the limit of %d MiB",
                      MAX_SUPPRESSIONS_BYTES >> 20);
  if (strlen(text) != length)
    return parse_fail(error, "it has NUL bytes; save it as UTF-8 text");
  size_t colons = 0;
  for (size_t i = 0; i < length; i++)
    colons += text[i] == ':';
  list->entries = calloc(colons + 1, sizeof *list->entries);
  if (!list->entries)
    return parse_fail(error, "out of memory");
  for (size_t number = 1; *text; number++) {
    char *line = take_line(&text);
    line = trim(line + byte_order_mark_length(line));
    if (*line && *line != '#' && !parse_entry(list, line, number, error))
      return false;
  }
  return true;
}

static bool field_matches(const char *pattern, const json_t *object,
                          const char *key) {
  return pattern_matches(pattern, strlen(pattern), record_text(object, key));
}

static bool position_matches(const char *pattern, const json_t *frame) {
  json_t *position = json_sprintf("%s:%lld", record_text(frame, "file"),
                                  record_number(frame, "line"));
  bool matches =
      position && record_number(frame, "line") &&
      pattern_matches(pattern, strlen(pattern), json_string_value(position));
  json_decref(position);
  return matches;
}

static bool frame_matches(const char *pattern, const json_t *frame) {
  return field_matches(pattern, frame, "function") ||
         field_matches(pattern, frame, "file") ||
         field_matches(pattern, frame, "module") ||
         (strchr(pattern, ':') && position_matches(pattern, frame));
}

// Tries one field of each frame, or all of them if `key` is null.
static bool stack_matches(const char *pattern, const json_t *frames,
                          const char *key) {
  size_t i;
  json_t *frame;
  json_array_foreach(frames, i, frame) {
    if (key ? field_matches(pattern, frame, key)
            : frame_matches(pattern, frame))
      return true;
  }
  return false;
}

static bool covers(const Suppression *entry, const json_t *record) {
  const char *type = entry->type, *pattern = entry->pattern;
  json_t *host_stack = json_object_get(record, "host_stack");
  if (!strcmp(type, "kernel"))
    return field_matches(pattern, record, "kernel");
  if (!strcmp(type, "interceptor_name"))
    return field_matches(pattern, record, "call");
  if (!strcmp(type, "interceptor_via_fun"))
    return stack_matches(pattern, host_stack, "function");
  if (!strcmp(type, "interceptor_via_lib"))
    return stack_matches(pattern, host_stack, "module");
  return (!strcmp(type, "any") || record_is(record, "kind", type)) &&
         (!strcmp(pattern, "*") || field_matches(pattern, record, "kernel") ||
          field_matches(pattern, record, "call") ||
          frame_matches(pattern, record_library_caller(record)) ||
          stack_matches(pattern, record_faulty_stack(record), NULL));
}

Suppression *suppressions_match(const Suppressions *list,
                                const json_t *record) {
  for (size_t i = 0; i < list->count; i++)
    if (covers(&list->entries[i], record))
      return &list->entries[i];
  return NULL;
}
