#include "runtime/report/record.h"
#include "runtime/report/report.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *const finding_kind_names[FINDING_KIND_COUNT] = {
    [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
    [FINDING_USE_AFTER_FREE] = "use-after-free",
    [FINDING_MISALIGNED] = "misaligned",
    [FINDING_NULL_POINTER] = "null-pointer",
    [FINDING_WILD_POINTER] = "wild-pointer",
    [FINDING_WIDENED_ATOMIC] = "widened-atomic",
    [FINDING_DOUBLE_FREE] = "double-free",
    [FINDING_INVALID_FREE] = "invalid-free",
    [FINDING_KERNEL_ARGUMENT] = "kernel-argument",
    [FINDING_LEAK] = "leak"};

char *demangle(const char *symbol) {
  char *name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
  return name ? name : strdup(symbol);
}

const char *record_text(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

bool record_is(const json_t *object, const char *key, const char *text) {
  return !strcmp(record_text(object, key), text);
}

long long record_number(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

uint64_t record_address(const json_t *object, const char *key) {
  return strtoull(record_text(object, key), NULL, 16);
}

void record_set_text(json_t *object, const char *key, const char *text) {
  if (!text || !*text || !json_object_set_new(object, key, json_string(text)))
    return;
  // JSON holds only UTF-8, but a path may hold any bytes.
  char *ascii = strdup(text);
  for (char *at = ascii; at && *at; at++)
    if (*at & 0x80)
      *at = '?';
  json_object_set_new(object, key, json_string(ascii));
  free(ascii);
}

void record_set_symbol(json_t *object, const char *key, const char *symbol) {
  char *name = symbol ? demangle(symbol) : NULL;
  record_set_text(object, key, name);
  free(name);
}

void record_set_number(json_t *object, const char *key, long long number) {
  if (number)
    json_object_set_new(object, key, json_integer(number));
}

void record_add_number(json_t *object, const char *key, long long number) {
  long long sum;
  if (__builtin_add_overflow(record_number(object, key), number, &sum))
    sum = LLONG_MAX;
  record_set_number(object, key, sum);
}

// In a string, because many JSON readers round numbers above 2^53.
void record_set_address(json_t *object, const char *key, uint64_t address) {
  json_object_set_new(object, key, json_sprintf("0x%" PRIx64, address));
}

json_t *record_frame(const char *symbol, const char *file, long long line,
                     long long column) {
  json_t *frame = json_object();
  record_set_symbol(frame, "function", symbol);
  record_set_text(frame, "file", file);
  record_set_number(frame, "line", line);
  record_set_number(frame, "column", column);
  return frame;
}

bool frame_is_in_vendor_header(const json_t *frame) {
  static const char *const marks[] = {
      "/include/hip/", "/hip/amd_detail/", "/hip/nvidia_detail/", "/lib/clang/",
      "/cuda_runtime", "/cuda/include/",   "-linux/include/"};
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
    if (strstr(record_text(frame, "file"), marks[i]))
      return true;
  return false;
}

static bool is_in_library_header(const json_t *frame) {
  static const char *const marks[] = {"/usr/include/",      "/include/c++/",
                                      "/include/thrust/",   "/include/cub/",
                                      "/include/rocprim/",  "/include/hipcub/",
                                      "/include/sanitizer/"};
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
    if (strstr(record_text(frame, "file"), marks[i]))
      return true;
  return frame_is_in_vendor_header(frame);
}

json_t *record_faulty_stack(const json_t *record) {
  if (record_is(record, "kind", "leak"))
    return json_object_get(json_object_get(record, "object"), "allocated_at");
  json_t *frames = json_object_get(record, "device_stack");
  return frames ? frames : json_object_get(record, "host_stack");
}

static json_t *first_user_frame(const json_t *frames) {
  json_t *frame;
  size_t i;
  json_array_foreach(frames, i, frame) {
    if (record_number(frame, "line") && !is_in_library_header(frame))
      return frame;
  }
  return NULL;
}

json_t *record_library_caller(const json_t *record) {
  json_t *frames = json_object_get(record, "device_stack");
  if (!record_number(json_array_get(frames, 0), "line") ||
      first_user_frame(frames))
    return NULL;
  return first_user_frame(json_object_get(record, "host_stack"));
}

json_t *record_site(const json_t *record) {
  json_t *frames = record_faulty_stack(record);
  json_t *site = first_user_frame(frames);
  if (!site)
    site = record_library_caller(record);
  return site ? site : json_array_get(frames, 0);
}

static void put_frame_key(FILE *out, const json_t *frame) {
  if (record_number(frame, "line"))
    fprintf(out, "|%s:%lld:%lld", record_text(frame, "file"),
            record_number(frame, "line"), record_number(frame, "column"));
  else
    fprintf(out, "|%s+%s", record_text(frame, "function"),
            record_text(frame, "offset"));
}

char *record_key(const json_t *record) {
  char *key = NULL;
  size_t length, i;
  FILE *out = open_memstream(&key, &length);
  if (!out)
    return NULL;
  fprintf(out, "%s|%s|%s|%s", record_text(record, "kind"),
          record_text(record, "access"), record_text(record, "kernel"),
          record_text(record, "call"));
  json_t *frame;
  json_array_foreach(record_faulty_stack(record), i, frame) {
    put_frame_key(out, frame);
  }
  put_frame_key(out, record_library_caller(record));
  // These tell sites apart where there is no debug information.
  fprintf(out, "|%lld|%s", record_number(record, "argument"),
          record_text(json_object_get(record, "object"), "name"));
  fclose(out);
  return key;
}
