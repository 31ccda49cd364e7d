#include "driver/report.h"
#include "fuzz.h"

static void check_text(const json_t *record) {
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  assert(out);
  record_print(out, record, false);
  fclose(out);
  assert(!memchr(text, '\033', length));
  free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_as_text(data, size);
  FILE *file = fmemopen(text, size, "r"), *errors = fopen("/dev/null", "w");
  assert(file && errors);
  Merger merger = {0};
  merger_read(&merger, file, "input", errors);
  json_t *records = merger_records(&merger), *record;
  size_t i;
  json_array_foreach(records, i, record) { check_text(record); }

  json_t *log = sarif_log(records, merger.dropped_sites, "/src");
  json_t *run = json_array_get(json_object_get(log, "runs"), 0);
  assert(run && json_array_size(json_object_get(run, "results")) ==
                    json_array_size(records));
  json_decref(log);
  json_decref(records);
  json_decref(merger.sites);
  fclose(errors);
  fclose(file);
  free(text);
  return 0;
}
