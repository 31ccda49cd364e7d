#include "runtime/report/describe.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const memory_names[MEMORY_KIND_COUNT] = {
    [MEMORY_DEVICE] = "device allocation",
    [MEMORY_MANAGED] = "managed allocation",
    [MEMORY_PINNED] = "pinned host allocation",
    [MEMORY_REGISTERED] = "registered host range",
    [MEMORY_HOST] = "host object",
    [MEMORY_MAPPED] = "virtual-memory mapping",
    [MEMORY_IMPORTED] = "imported allocation",
    [MEMORY_POOL_PIECE] = "pool piece",
    [MEMORY_POOL] = "pool",
    [MEMORY_DEVICE_HEAP] = "device heap block",
    [MEMORY_NARROWED] = "narrowed range",
    [MEMORY_GLOBAL_VARIABLE] = "global variable",
    [MEMORY_CONSTANT_VARIABLE] = "constant variable",
    [MEMORY_SHARED_VARIABLE] = "shared variable",
    [MEMORY_DYNAMIC_SHARED] = "dynamic shared array",
    [MEMORY_PRIVATE_VARIABLE] = "private variable",
    [MEMORY_ARGUMENT_VARIABLE] = "by-value argument"};

static const char *const access_names[] = {[HIPSAN_ACCESS_READ] = "read",
                                           [HIPSAN_ACCESS_WRITE] = "write",
                                           [HIPSAN_ACCESS_ATOMIC] = "atomic",
                                           [HIPSAN_ACCESS_FREE] = "free"};

static void set_stack(json_t *object, const char *key, StackId id) {
  json_object_set_new(object, key, describe_stack(id));
}

static void set_frames(json_t *record, const char *key,
                       const SourceFrame *frames, uint32_t count) {
  if (!count)
    return;
  json_t *array = json_array();
  for (const SourceFrame *frame = frames; frame < frames + count; frame++)
    json_array_append_new(array, record_frame(frame->function, frame->file,
                                              frame->line, frame->column));
  json_object_set_new(record, key, array);
}

static void set_triple(json_t *record, const char *key, const uint32_t xyz[3]) {
  json_object_set_new(record, key,
                      json_pack("[III]", (json_int_t)xyz[0], (json_int_t)xyz[1],
                                (json_int_t)xyz[2]));
}

// A static variable of a function demangles to "f(int)::name".
static void set_variable_name(json_t *described, const char *symbol) {
  record_set_symbol(described, "name", symbol);
  const char *scope_end = strrchr(record_text(described, "name"), ')');
  if (scope_end && !strncmp(scope_end, ")::", 3))
    json_object_set_new(described, "name", json_string(scope_end + 3));
}

static json_t *describe_object(const FindingObject *object) {
  if (object->memory == MEMORY_NONE)
    return NULL;
  json_t *described = record_frame(NULL, object->file, object->line, 0);
  record_set_text(described, "memory", memory_names[object->memory]);
  set_variable_name(described, object->name);
  record_set_address(described, "base", object->base);
  json_object_set_new(described, "size",
                      json_integer((json_int_t)object->bytes));
  if (object->freed)
    json_object_set_new(described, "freed", json_true());
  return described;
}

static void set_history(json_t *described, const FindingObject *object) {
  set_stack(described, "allocated_at", object->allocated_at);
  set_stack(described, "freed_at", object->freed_at);
}

// Saved with the record, since the reader may not have the file.
static void set_source(json_t *record) {
  enum { LONGEST_SHOWN = 400 };
  json_t *site = record_site(record);
  const char *path = record_text(site, "file");
  struct stat status;
  FILE *file = !stat(path, &status) && S_ISREG(status.st_mode)
                   ? fopen(path, "re")
                   : NULL;
  if (!file)
    return;
  char *line = NULL;
  size_t capacity = 0;
  long long left = record_number(site, "line");
  while (left > 0 && getline(&line, &capacity, file) >= 0)
    left--;
  if (line && !left && strlen(line) <= LONGEST_SHOWN) {
    line[strcspn(line, "\r\n")] = 0;
    record_set_text(record, "source", line);
  }
  free(line);
  fclose(file);
}

static void set_process(json_t *record) {
  static const char *const rank_variables[] = {
      "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "RANK", "SLURM_PROCID"};
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  record_set_text(record, "host", host);
  record_set_text(record, "program", program_invocation_name);
  record_set_number(record, "pid", getpid());
  for (size_t i = 0; i < sizeof rank_variables / sizeof *rank_variables; i++) {
    const char *rank = getenv(rank_variables[i]);
    if (rank && *rank >= '0' && *rank <= '9') {
      json_object_set_new(record, "rank",
                          json_integer(strtoll(rank, NULL, 10)));
      return;
    }
  }
}

json_t *describe_process(void) {
  json_t *record = json_pack("{si}", "version", RECORD_VERSION);
  set_process(record);
  return record;
}

static bool is_access(const Finding *finding) {
  return finding->kind != FINDING_LEAK &&
         finding->kind != FINDING_KERNEL_ARGUMENT;
}

json_t *describe_site(const Finding *finding) {
  json_t *record = json_pack("{siss}", "version", RECORD_VERSION, "kind",
                             finding_kind_names[finding->kind]);
  bool is_free = finding->kind == FINDING_DOUBLE_FREE ||
                 finding->kind == FINDING_INVALID_FREE;
  if (is_access(finding))
    record_set_text(record, "access",
                    is_free ? "free" : access_names[finding->access]);
  record_set_symbol(record, "kernel", finding->kernel);
  record_set_text(record, "call", finding->api);
  record_set_number(record, "argument", finding->argument);
  set_frames(record, "device_stack", finding->frames, finding->frame_count);
  set_stack(record, "host_stack", finding->stack);
  json_t *object = describe_object(&finding->object);
  if (finding->kind == FINDING_LEAK)
    set_history(object, &finding->object);
  json_object_set_new(record, "object", object);
  return record;
}

void describe_rest(json_t *record, const Finding *finding) {
  if (is_access(finding) || finding->address)
    record_set_address(record, "address", finding->address);
  else if (finding->object.memory != MEMORY_NONE)
    record_set_address(record, "address", finding->object.base);
  record_set_number(record, "size", (long long)finding->bytes);
  if (finding->kind == FINDING_MISALIGNED)
    record_set_number(record, "alignment", finding->alignment);
  record_set_number(record, "device", finding->device);
  set_frames(record, "alternatives", finding->alternatives,
             finding->alternative_count);
  if (finding->frame_count) {
    set_triple(record, "block", finding->block);
    set_triple(record, "thread", finding->thread);
  }
  if (finding->grid_size[0]) {
    set_triple(record, "grid_size", finding->grid_size);
    set_triple(record, "block_size", finding->block_size);
  }
  set_history(json_object_get(record, "object"), &finding->object);
  json_t *neighbor = describe_object(&finding->neighbor);
  set_history(neighbor, &finding->neighbor);
  json_object_set_new(record, "neighbor", neighbor);
  record_set_text(record, "detail", finding->detail);
  describe_cause(record, finding);
  set_source(record);
  set_process(record);
}
