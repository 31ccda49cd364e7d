#include "fuzz.h"
#include "runtime/report/parse.h"
#include "runtime/report/stack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_as_text(data, size);
  Flags values;
  ParseError error = {""};
  flags_set_defaults(&values);
  bool parsed = flags_parse(&values, text, &error);
  assert(parsed == !*error.text);
  assert(values.exitcode <= 255);
  assert(values.malloc_context_size <= STACK_MAX_FRAMES);
  assert(values.strict_bounds <= STRICT_ALL && values.color <= COLOR_ALWAYS);
  assert(strlen(values.suppressions) <= size);
  free(text);
  return 0;
}
