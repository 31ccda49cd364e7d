#include "cpu/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static void *checked(void *memory) {
  if (!memory)
    fatal("the host is out of memory");
  return memory;
}

void *allocate(size_t bytes) { return checked(calloc(1, bytes ? bytes : 1)); }

void *duplicate(const void *data, size_t bytes) {
  return bytes ? memcpy(checked(malloc(bytes)), data, bytes) : allocate(0);
}

// The capacity is implied: the count rounded up to a power of two.
void *grow(void *items, size_t count, size_t item_bytes) {
  if (count & (count - 1))
    return items;
  return checked(realloc(items, (count ? 2 * count : 1) * item_bytes));
}

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text;
  int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  return checked(length < 0 ? NULL : text);
}

static void print_line(const char *pattern, va_list arguments) {
  flockfile(stderr);
  fputs("hipsan CPU device: ", stderr);
  vfprintf(stderr, pattern, arguments);
  fputc('\n', stderr);
  funlockfile(stderr);
}

void notice(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print_line(pattern, arguments);
  va_end(arguments);
}

void fatal(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print_line(pattern, arguments);
  va_end(arguments);
  _exit(1);
}
