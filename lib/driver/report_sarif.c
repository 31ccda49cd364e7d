// Findings as a SARIF 2.1.0 log.
#include "driver/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  FILE *out;
  char *text;
  size_t length;
} Buffer;

static FILE *open_buffer(Buffer *buffer) {
  buffer->out = open_memstream(&buffer->text, &buffer->length);
  if (!buffer->out)
    abort();
  return buffer->out;
}

static json_t *close_buffer(Buffer *buffer) {
  fclose(buffer->out);
  json_t *string = json_string(buffer->text);
  free(buffer->text);
  return string;
}

// In SARIF's messages a single brace starts a placeholder.
static json_t *message(const char *text) {
  Buffer buffer;
  FILE *out = open_buffer(&buffer);
  for (; *text; text++) {
    if (*text == '{' || *text == '}')
      fputc(*text, out);
    fputc(*text, out);
  }
  return json_pack("{so}", "text", close_buffer(&buffer));
}

static json_t *uri(const char *path, const char *suffix) {
  Buffer buffer;
  FILE *out = open_buffer(&buffer);
  if (*path == '/')
    fputs("file://", out);
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    fprintf(out, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
  fputs(suffix, out);
  return close_buffer(&buffer);
}

static json_t *artifact(const char *path, const char *root) {
  size_t length = strlen(root);
  if (strncmp(path, root, length) != 0 || path[length] != '/')
    return json_pack("{so}", "uri", uri(path, ""));
  path += length + strspn(path + length, "/");
  return json_pack("{soss}", "uri", uri(path, ""), "uriBaseId", "SRCROOT");
}

static json_t *location(const json_t *frame, const char *root) {
  json_t *place = json_object();
  if (*record_text(frame, "file")) {
    json_t *region = NULL;
    if (record_number(frame, "line") > 0) {
      region = json_pack("{sI}", "startLine", record_number(frame, "line"));
      if (record_number(frame, "column") > 0)
        record_set_number(region, "startColumn",
                          record_number(frame, "column"));
    }
    json_object_set_new(place, "physicalLocation",
                        json_pack("{soso*}", "artifactLocation",
                                  artifact(record_text(frame, "file"), root),
                                  "region", region));
  }
  if (*record_text(frame, "function"))
    json_object_set_new(place, "logicalLocations",
                        json_pack("[{ssss}]", "fullyQualifiedName",
                                  record_text(frame, "function"), "kind",
                                  "function"));
  return place;
}

static void add_stack(json_t *stacks, const char *title, const json_t *frames,
                      const char *root) {
  if (!json_array_size(frames))
    return;
  json_t *converted = json_array(), *frame;
  size_t i;
  json_array_foreach(frames, i, frame) {
    json_array_append_new(converted,
                          json_pack("{so}", "location", location(frame, root)));
  }
  json_array_append_new(stacks, json_pack("{soso}", "message", message(title),
                                          "frames", converted));
}

static json_t *stacks_of(const json_t *record, const char *root) {
  json_t *stacks = json_array(), *object = json_object_get(record, "object");
  add_stack(stacks, "accessed here", json_object_get(record, "device_stack"),
            root);
  add_stack(stacks,
            *record_text(record, "kernel") ? "launched here" : "called here",
            json_object_get(record, "host_stack"), root);
  add_stack(stacks, "freed here", json_object_get(object, "freed_at"), root);
  add_stack(stacks, "allocated here", json_object_get(object, "allocated_at"),
            root);
  return stacks;
}

static json_t *result(const json_t *record, const char *root) {
  Buffer buffer;
  record_print_description(open_buffer(&buffer), record);
  json_t *description = close_buffer(&buffer);
  json_t *converted = json_pack(
      "{ss ss so sI s[o] so s{sO*sO*}}", "ruleId", record_text(record, "kind"),
      "level", "error", "message", message(json_string_value(description)),
      "occurrenceCount", record_number(record, "count"), "locations",
      location(record_site(record), root), "stacks", stacks_of(record, root),
      "properties", "processes", json_object_get(record, "processes"), "ranks",
      json_object_get(record, "ranks"));
  json_decref(description);
  return converted;
}

static json_t *invocation(long long dropped_sites) {
  json_t *notes = json_array();
  if (dropped_sites)
    json_array_append_new(
        notes, json_pack("{sss{so}}", "level", "error", "message", "text",
                         json_sprintf("%lld more faulty sites were dropped: "
                                      "the error buffer was full",
                                      dropped_sites)));
  return json_pack("{sbso}", "executionSuccessful", true,
                   "toolExecutionNotifications", notes);
}

json_t *sarif_log(const json_t *records, long long dropped_sites,
                  const char *source_root) {
  const char *root = strcmp(source_root, "/") ? source_root : "";
  json_t *results = json_array(), *rules = json_array(), *kinds = json_object();
  json_t *record;
  size_t i;
  json_array_foreach(records, i, record) {
    const char *kind = record_text(record, "kind");
    if (!json_object_get(kinds, kind))
      json_array_append_new(rules, json_pack("{ss}", "id", kind));
    json_object_set(kinds, kind, json_true());
    json_array_append_new(results, result(record, root));
  }
  json_decref(kinds);
  json_t *run = json_pack("{s{s{ssssso}} s{s{so}} s[o] so}", "tool", "driver",
                          "name", "hipsan", "version", HIPSAN_VERSION, "rules",
                          rules, "originalUriBaseIds", "SRCROOT", "uri",
                          uri(source_root, *root ? "/" : ""), "invocations",
                          invocation(dropped_sites), "results", results);
  return json_pack("{sssss[o]}", "$schema",
                   "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                   "schemas/sarif-schema-2.1.0.json",
                   "version", "2.1.0", "runs", run);
}
