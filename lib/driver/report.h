// The parts of `hipsan report`.
#ifndef HIPSAN_DRIVER_REPORT_H
#define HIPSAN_DRIVER_REPORT_H

#include "runtime/report/record.h"

#define MAX_RECORD_BYTES (4 << 20)

typedef struct {
  json_t *sites; // by record_key(): {"record", "processes", "ranks"}
  long long dropped_sites;
  long long bad_lines;
} Merger;

// Says on `errors` which lines are not records, and reads on after them.
void merger_read(Merger *merger, FILE *file, const char *name, FILE *errors);

// One record for each site, in order of first appearance.
json_t *merger_records(const Merger *merger);

// Files below `source_root` get relative names, as code-scanning services need.
json_t *sarif_log(const json_t *records, long long dropped_sites,
                  const char *source_root);

#endif
