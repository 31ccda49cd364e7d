// The parser and the help for the options of flags.inc.
#include "runtime/report/parse.h"
#include "runtime/report/stack.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define SEPARATORS BLANKS ",:\r\n"

Flags flags;

// Each returns null, or what it expected.
typedef const char *ValueParser(const char *text, void *value);

static int choice_of(const char *text, const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (names_equal(text, choices[i]))
      return i;
  return -1;
}

static const char *parse_Bool(const char *text, void *value) {
  static const char *const choices[] = {"0",   "1",   "false", "true", "no",
                                        "yes", "off", "on",    NULL};
  int choice = choice_of(text, choices);
  if (choice < 0)
    return "0 or 1";
  *(FlagBool *)value = choice % 2;
  return NULL;
}

static bool parse_number(const char *text, uint64_t largest, uint64_t *value) {
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)*text) || *end || number > largest)
    return false;
  *value = number;
  return true;
}

static const char *parse_Count(const char *text, void *value) {
  return parse_number(text, (UINT64_C(1) << 40) - 1, value)
             ? NULL
             : "a whole number below 2^40";
}

static const char *parse_Status(const char *text, void *value) {
  return parse_number(text, 255, value) ? NULL : "a number from 0 to 255";
}

static const char *parse_Depth(const char *text, void *value) {
  _Static_assert(STACK_MAX_FRAMES == 256, "the message names the limit");
  return parse_number(text, STACK_MAX_FRAMES, value) ? NULL
                                                     : "a number from 0 to 256";
}

static const char *parse_Text(const char *text, void *value) {
  *(FlagText *)value = text;
  return NULL;
}

// A three-way choice, whose ends may also be spelled as a Bool.
static int parse_degree(const char *text, const char *const *choices) {
  FlagBool on;
  return parse_Bool(text, &on) ? choice_of(text, choices) : 2 * on;
}

static const char *parse_Strictness(const char *text, void *value) {
  int choice =
      parse_degree(text, (const char *[]){"none", "base", "all", NULL});
  if (choice < 0)
    return "none, base or all";
  *(FlagStrictness *)value = choice;
  return NULL;
}

static const char *parse_Color(const char *text, void *value) {
  int choice =
      parse_degree(text, (const char *[]){"never", "auto", "always", NULL});
  if (choice < 0)
    return "never, auto or always";
  *(FlagColor *)value = choice;
  return NULL;
}

static const struct {
  const char *initial, *help;
  ValueParser *parse;
  size_t offset;
} table[] = {
#define FLAG(type, name, initial, help)                                        \
  {initial, help, parse_##type, offsetof(Flags, name)},
#include "flags.inc"
#undef FLAG
};

static const char *const names[] = {
#define FLAG(type, name, initial, help) #name,
#include "flags.inc"
#undef FLAG
    NULL};

enum { FLAG_COUNT = sizeof table / sizeof *table };

void flags_set_defaults(Flags *values) {
  for (int i = 0; i < FLAG_COUNT; i++)
    table[i].parse(table[i].initial, (char *)values + table[i].offset);
}

// Cuts the value out of what follows the '=', and advances `cursor` past it.
// Returns null if a quote is not closed.
static char *take_value(char **cursor) {
  char *value = *cursor, *word = value + strspn(value, BLANKS), *end;
  bool is_quoted = *word == '"' || *word == '\'';
  // After "name= " comes a value, or the next option if the value is empty.
  if (is_quoted || word[strcspn(word, SEPARATORS "=")] != '=')
    value = word;
  if (is_quoted)
    end = strchr(++value, *word);
  else
    end = value + strcspn(value, SEPARATORS);
  if (!end)
    return NULL;
  *cursor = *end ? end + 1 : end;
  *end = 0;
  return value;
}

static bool parse_option(Flags *values, char **cursor, ParseError *error) {
  char *name = *cursor, *name_end = name + strcspn(name, SEPARATORS "=");
  char *equals = name_end + strspn(name_end, BLANKS);
  bool has_value = *equals == '=';
  *name_end = 0;
  int flag = choice_of(name, names);
  if (flag < 0)
    return parse_fail(error, "unknown option '%.100s'; did you mean '%s'?%s",
                      name, nearest_name(name, names, FLAG_COUNT),
                      has_value ? ""
                                : " A value with a space, comma or colon needs "
                                  "quotes.");
  if (!has_value)
    return parse_fail(error, "option '%s' has no value; write %s=VALUE",
                      names[flag], names[flag]);
  *cursor = equals + 1;
  const char *value = take_value(cursor);
  if (!value)
    return parse_fail(error, "the value of option '%s' has no closing quote",
                      names[flag]);
  const char *expected =
      table[flag].parse(value, (char *)values + table[flag].offset);
  return !expected || parse_fail(error, "option '%s' takes %s, not '%.100s'",
                                 names[flag], expected, value);
}

bool flags_parse(Flags *values, char *text, ParseError *error) {
  if (strlen(text) > MAX_OPTIONS_BYTES)
    return parse_fail(error, "longer than the limit of %d bytes",
                      MAX_OPTIONS_BYTES);
  text += byte_order_mark_length(text);
  while (*(text += strspn(text, SEPARATORS)))
    if (!parse_option(values, &text, error))
      return false;
  return true;
}

void flags_print_help(FILE *out) {
  fputs("Options for HIPSAN_OPTIONS, with their defaults:\n", out);
  for (int i = 0; i < FLAG_COUNT; i++)
    fprintf(out, "  %s=%s\n      %s\n", names[i], table[i].initial,
            table[i].help);
}

void flags_print_reference(FILE *out) {
  fputs("| option | default | meaning |\n|---|---|---|\n", out);
  for (int i = 0; i < FLAG_COUNT; i++)
    fprintf(out, "| `%s` | %s | %s |\n", names[i], table[i].initial,
            table[i].help);
}
