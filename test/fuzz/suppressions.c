#include "fuzz.h"
#include "runtime/report/parse.h"

#include <fnmatch.h>

// The same pattern in fnmatch's syntax, as a second opinion.
static bool glob_matches(const char *pattern, const char *text) {
  size_t length = strlen(pattern);
  char *glob = calloc(2 * length + 3, 1), *end = glob;
  assert(glob);
  bool at_start = *pattern == '^', at_end = pattern[length - 1] == '$';
  if (!at_start)
    *end++ = '*';
  for (size_t i = at_start; i < length - at_end; i++) {
    if (pattern[i] != '*')
      *end++ = '\\';
    *end++ = pattern[i];
  }
  if (!at_end)
    *end = '*';
  bool matches = !fnmatch(glob, text, 0);
  free(glob);
  return matches;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *kernel = "aab::scale(float*, int)";
  char *text = copy_as_text(data, size);
  Suppressions list;
  ParseError error = {""};
  bool parsed = suppressions_parse(&list, text, size, &error);
  assert(parsed == !*error.text);
  for (size_t i = 0; i < list.count; i++) {
    const char *pattern = list.entries[i].pattern;
    assert(pattern_matches(pattern, strlen(pattern), kernel) ==
           glob_matches(pattern, kernel));
  }
  json_t *record =
      json_pack("{sssss[o]}", "kind", "out-of-bounds", "kernel", kernel,
                "device_stack", record_frame("_Z5storePf", "app.hip", 7, 10));
  suppressions_match(&list, record);
  json_decref(record);
  free(list.entries);
  free(text);
  return 0;
}
