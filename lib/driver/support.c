#include "driver/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void add_list(Words *words, const char *const *list) {
  for (; list && *list; list++) {
    if (words->count + 2 > words->capacity) {
      words->capacity = 2 * words->capacity + 16;
      words->items = XRESIZEVEC(const char *, words->items, words->capacity);
    }
    words->items[words->count++] = *list;
    words->items[words->count] = NULL;
  }
}

bool is_listed(const char *word, const char *const *list) {
  for (; list && *list; list++)
    if (!strcmp(word, *list))
      return true;
  return false;
}

const char *after(const char *word, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(word, prefix, length) ? NULL : word + length;
}

const char *environment(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

void prepend_to_environment(const char *name, const char *value) {
  const char *rest = environment(name);
  setenv(name, rest ? concat(value, ":", rest, NULL) : value, 1);
}

const char *existing(const char *directory, const char *name) {
  if (!directory)
    return NULL;
  char *path = concat(directory, "/", name, NULL);
  if (!access(path, F_OK))
    return path;
  free(path);
  return NULL;
}

const char *first_output_line(const char *const *command) {
  struct pex_obj *child = pex_init(PEX_USE_PIPES, command[0], NULL);
  char *line = NULL;
  size_t capacity = 0;
  int error, status = 1;
  if (!pex_run(child, PEX_SEARCH, command[0], (char *const *)command, NULL,
               "/dev/null", &error)) {
    FILE *output = pex_read_output(child, 0);
    if (output && getline(&line, &capacity, output) > 0) {
      line[strcspn(line, "\r\n")] = 0;
      while (fgetc(output) != EOF)
        continue;
      pex_get_status(child, 1, &status);
    }
  }
  pex_free(child);
  return status ? NULL : line;
}

void execute(const char *const *command) {
  execvp(command[0], (char *const *)command);
  int error = errno;
  fprintf(stderr, "%s: error: cannot run '%s': %s\n",
          program_invocation_short_name, command[0], strerror(error));
  exit(error == ENOENT ? 127 : 126); // as a shell does
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: error: %s\n", program_invocation_short_name,
          xvasprintf(format, arguments));
  va_end(arguments);
  exit(2);
}
