// Host stacks as source frames, from hipsan-symbolizer.
#include "runtime/report/depot.h"
#include "runtime/report/describe.h"
#include "runtime/report/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef char Offset[sizeof "0x0123456789abcdef"];

static json_t *cache; // frames by stack id, and by module and offset
static char symbolizer_path[PATH_MAX + sizeof HIPSAN_SYMBOLIZER];

// Early, because the library's path may be relative to the working directory.
__attribute__((constructor)) static void find_symbolizer(void) {
  Dl_info library;
  if (dladdr(symbolizer_path, &library) &&
      realpath(library.dli_fname, symbolizer_path))
    memcpy(strrchr(symbolizer_path, '/') + 1, HIPSAN_SYMBOLIZER,
           sizeof HIPSAN_SYMBOLIZER);
}

// The cache's list of frames for one address, which starts empty.
static json_t *frames_at(const char *module, const char *offset) {
  char key[PATH_MAX + sizeof(Offset)];
  snprintf(key, sizeof key, "%s+%s", module, offset);
  if (!json_object_get(cache, key))
    json_object_set_new_nocheck(cache, key, json_array());
  return json_object_get(cache, key);
}

static void add_frame(const char *module, const char *offset, json_t *frame) {
  record_set_text(frame, "module", module);
  record_set_text(frame, "offset", offset);
  json_array_append_new(frames_at(module, offset), frame);
}

static void read_frames(FILE *from) {
  enum { MODULE, OFFSET, FUNCTION, PATH, LINE, COLUMN, FIELD_COUNT };
  for (bool is_whole = true; is_whole;) {
    char *fields[FIELD_COUNT] = {0};
    for (int i = 0; i < FIELD_COUNT && is_whole; i++)
      is_whole = getdelim(&fields[i], &(size_t){0}, 0, from) > 0;
    if (is_whole)
      add_frame(fields[MODULE], fields[OFFSET],
                record_frame(fields[FUNCTION], fields[PATH],
                             strtol(fields[LINE], NULL, 10),
                             strtol(fields[COLUMN], NULL, 10)));
    for (int i = 0; i < FIELD_COUNT; i++)
      free(fields[i]);
  }
}

static void run_symbolizer(char **arguments) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  // No preloaded library, and no debuginfod server.
  char *environment[] = {NULL};
  pid_t child;
  int error =
      posix_spawn(&child, arguments[0], &actions, NULL, arguments, environment);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error)
    NOTICE_ONCE("cannot run %s (%s), so host stacks have no source lines",
                arguments[0], strerror(error));
  // A profiler's timer must not interrupt the read.
  sigset_t others, previous;
  sigfillset(&others);
  sigdelset(&others, SIGINT);
  sigdelset(&others, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &others, &previous);
  FILE *from = fdopen(ends[0], "r");
  if (from)
    read_frames(from);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (from)
    fclose(from);
  else
    close(ends[0]);
  while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
    continue;
}

// Stacks share most of their addresses, and each is asked for only once.
static json_t *symbolize(const Stack *stack) {
  Offset offsets[STACK_MAX_FRAMES];
  char *arguments[2 * STACK_MAX_FRAMES + 2] = {symbolizer_path};
  size_t count = 1;
  for (uint32_t i = 0; i < stack->code_depth; i++) {
    const Module *module = stack->modules[i];
    // A return address belongs to the line after the call.
    snprintf(offsets[i], sizeof *offsets, "0x%" PRIxPTR,
             stack->pcs[i] - 1 - module->load_bias);
    bool is_known = json_array_size(frames_at(module->path, offsets[i]));
    for (size_t asked = 1; asked < count && !is_known; asked += 2)
      is_known = !strcmp(arguments[asked], module->path) &&
                 !strcmp(arguments[asked + 1], offsets[i]);
    if (!is_known) {
      arguments[count++] = module->path;
      arguments[count++] = offsets[i];
    }
  }
  if (count > 1)
    run_symbolizer(arguments);
  json_t *frames = json_array();
  for (uint32_t i = 0; i < stack->code_depth; i++) {
    const char *module = stack->modules[i]->path;
    if (!json_array_size(frames_at(module, offsets[i])))
      add_frame(module, offsets[i], json_object());
    json_array_extend(frames, frames_at(module, offsets[i]));
  }
  return frames;
}

// Without debug information only the name shows that hipMalloc<float> is HIP's.
static bool is_api_wrapper(const json_t *frame) {
  const char *function = record_text(frame, "function");
  if (*record_text(frame, "file"))
    return frame_is_in_vendor_header(frame);
  return !strncmp(function, "hipError_t hip", strlen("hipError_t hip")) ||
         !strncmp(function, "cudaError cuda", strlen("cudaError cuda"));
}

static bool is_hidden(const json_t *frame, bool is_innermost) {
  const char *module = basename(record_text(frame, "module"));
  return !strncmp(module, "libc.so", strlen("libc.so")) ||
         !strncmp(module, "libhipsan.so", strlen("libhipsan.so")) ||
         strstr(record_text(frame, "function"), "__device_stub__") ||
         (is_innermost && is_api_wrapper(frame));
}

static json_t *visible_frames(const Stack *stack) {
  json_t *all = symbolize(stack), *visible = json_array(), *frame;
  size_t i;
  json_array_foreach(all, i, frame) {
    if (!is_hidden(frame, !json_array_size(visible)))
      json_array_append(visible, frame);
    if (record_is(frame, "function", "main"))
      break;
  }
  // Where inlining is not recorded, the user's function may look like HIP's.
  if (!json_array_size(visible))
    json_array_append(visible, json_array_get(all, 0));
  json_decref(all);
  return visible;
}

void describe_forget_stacks(void) { cache = NULL; }

json_t *describe_stack(StackId id) {
  if (!id)
    return NULL;
  if (!cache)
    cache = json_object();
  char key[sizeof "4294967295"];
  snprintf(key, sizeof key, "%" PRIu32, id);
  if (!json_object_get(cache, key))
    json_object_set_new(cache, key, visible_frames(depot_get(id)));
  json_t *frames = json_object_get(cache, key);
  return json_array_size(frames) ? json_incref(frames) : NULL;
}
