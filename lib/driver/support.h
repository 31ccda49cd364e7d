// Argument lists, errors and child processes, for both programs.
#ifndef HIPSAN_DRIVER_SUPPORT_H
#define HIPSAN_DRIVER_SUPPORT_H

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>
#include <stdbool.h>
#include <stddef.h>

// Strings are never freed: both programs end in exec or exit at once.
typedef struct {
  const char **items; // ends with NULL once anything was added
  size_t count, capacity;
} Words;

void add_list(Words *words, const char *const *list);
#define ADD(words, ...) add_list(words, (const char *[]){__VA_ARGS__, NULL})

bool is_listed(const char *word, const char *const *list);
#define IS_ANY(word, ...) is_listed(word, (const char *[]){__VA_ARGS__, NULL})

// What follows `prefix` in `word`, or NULL if it starts otherwise.
const char *after(const char *word, const char *prefix);

// NULL for a variable that is unset or empty.
const char *environment(const char *name);
// For a list that colons separate.
void prepend_to_environment(const char *name, const char *value);

// `directory`/`name` if it exists, or NULL.
const char *existing(const char *directory, const char *name);

// The first line that a command prints, or NULL if it fails.
const char *first_output_line(const char *const *command);

_Noreturn void execute(const char *const *command);
_Noreturn void fail(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

#endif
