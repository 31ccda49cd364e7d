// Reads saved findings, and folds those of one site into one.
#include "driver/report.h"
#include "runtime/report/parse.h"

#include <stdlib.h>

enum { MAX_COMPLAINTS = 20 };

// Reads one line, cut to MAX_RECORD_BYTES + 1. Returns false at the end.
static bool read_line(FILE *file, char *line, size_t *length) {
  int next;
  *length = 0;
  while ((next = getc_unlocked(file)) != EOF && next != '\n' && next != '\r')
    if (*length <= MAX_RECORD_BYTES)
      line[(*length)++] = (char)next;
  line[*length] = 0;
  if (next == '\r' && (next = getc_unlocked(file)) != '\n')
    ungetc(next, file);
  return next != EOF || *length;
}

static void add_finding(Merger *merger, json_t *record) {
  char *key = record_key(record);
  json_t *site = json_object_get(merger->sites, key);
  if (site) {
    record_add_number(json_object_get(site, "record"), "count",
                      record_number(record, "count"));
    if (record_is(record, "kind", "leak"))
      record_add_number(json_object_get(site, "record"), "size",
                        record_number(record, "size"));
  } else {
    site = json_pack("{sOs{}s{}}", "record", record, "processes", "ranks");
    json_object_set_new_nocheck(merger->sites, key, site);
  }
  free(key);

  json_t *rank = json_object_get(record, "rank");
  char name[320];
  snprintf(name, sizeof name, "%lld %.256s", record_number(record, "pid"),
           record_text(record, "host"));
  json_object_set_nocheck(json_object_get(site, "processes"), name,
                          json_true());
  snprintf(name, sizeof name, "%lld", json_integer_value(rank));
  if (json_is_integer(rank))
    json_object_set(json_object_get(site, "ranks"), name, rank);
}

static bool add_record(Merger *merger, json_t *record, ParseError *error) {
  long long version = record_number(record, "version");
  if (version < 1)
    return parse_fail(error, "\"version\" is missing or not an integer");
  if (version > RECORD_VERSION)
    return parse_fail(error, "version %lld needs a newer hipsan", version);
  long long dropped = record_number(record, "dropped_sites");
  if (dropped > 0 && dropped <= UINT32_MAX)
    merger->dropped_sites += dropped;
  else if (*record_text(record, "kind") && record_number(record, "count") > 0)
    add_finding(merger, record);
  else
    return parse_fail(error, "a finding needs a \"kind\" and a \"count\"");
  return true;
}

static bool add_line(Merger *merger, const char *line, size_t length,
                     ParseError *error) {
  if (length > MAX_RECORD_BYTES)
    return parse_fail(error, "longer than the limit of %d MiB",
                      MAX_RECORD_BYTES >> 20);
  if (strlen(line) != length)
    return parse_fail(error, "it has NUL bytes; findings are UTF-8 text");
  line += byte_order_mark_length(line);
  line += strspn(line, " \t");
  if (!*line)
    return true;
  if (*line != '{')
    return parse_fail(error, "not a JSON object; give the file that the "
                             "json_path option names");
  json_error_t syntax;
  json_t *record = json_loads(line, 0, &syntax);
  bool added = record ? add_record(merger, record, error)
                      : parse_fail(error, "%s", syntax.text);
  json_decref(record);
  return added;
}

void merger_read(Merger *merger, FILE *file, const char *name, FILE *errors) {
  static char line[MAX_RECORD_BYTES + 2];
  if (!merger->sites)
    merger->sites = json_object();
  ParseError error;
  for (size_t number = 1, length; read_line(file, line, &length); number++)
    if (!add_line(merger, line, length, &error) &&
        ++merger->bad_lines <= MAX_COMPLAINTS)
      fprintf(errors, "hipsan: %s:%zu: %s\n", name, number, error.text);
}

static int compare_ranks(const void *left, const void *right) {
  long long a = *(const long long *)left, b = *(const long long *)right;
  return (a > b) - (a < b);
}

static json_t *sorted_ranks(json_t *set) {
  long long *ranks = calloc(json_object_size(set) + 1, sizeof *ranks);
  if (!ranks)
    return NULL;
  size_t count = 0;
  const char *name;
  json_t *rank, *sorted = json_array();
  json_object_foreach(set, name, rank) {
    ranks[count++] = json_integer_value(rank);
  }
  qsort(ranks, count, sizeof *ranks, compare_ranks);
  for (size_t i = 0; i < count; i++)
    json_array_append_new(sorted, json_integer(ranks[i]));
  free(ranks);
  return sorted;
}

json_t *merger_records(const Merger *merger) {
  json_t *records = json_array(), *site;
  const char *key;
  json_object_foreach(merger->sites, key, site) {
    json_t *record = json_object_get(site, "record");
    record_set_number(
        record, "processes",
        (long long)json_object_size(json_object_get(site, "processes")));
    json_object_set_new(record, "ranks",
                        sorted_ranks(json_object_get(site, "ranks")));
    json_array_append(records, record);
  }
  return records;
}
