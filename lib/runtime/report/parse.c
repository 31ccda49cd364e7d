#include "runtime/report/parse.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

bool parse_fail(ParseError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->text, sizeof error->text, format, arguments);
  va_end(arguments);
  return false;
}

static int fold(char letter) {
  return letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool names_equal(const char *typed, const char *name) {
  while (*name && fold(*typed) == fold(*name))
    typed++, name++;
  return !*typed && !*name;
}

static size_t edit_distance(const char *typed, const char *name) {
  enum { LONGEST_NAME = 63 };
  size_t length = strnlen(name, LONGEST_NAME), row[LONGEST_NAME + 1];
  for (size_t j = 0; j <= length; j++)
    row[j] = j;
  for (size_t i = 0; i < LONGEST_NAME && typed[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      // Replacing costs two edits, so that a name's prefix finds that name.
      size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      size_t best = fold(typed[i]) == fold(name[j - 1]) ? diagonal : gap;
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row[length];
}

const char *nearest_name(const char *typed, const char *const *names,
                         size_t count) {
  const char *nearest = names[0];
  for (size_t i = 1; i < count; i++)
    if (edit_distance(typed, names[i]) < edit_distance(typed, nearest))
      nearest = names[i];
  return nearest;
}

bool pattern_matches(const char *pattern, size_t length, const char *text) {
  if (!*text)
    return false;
  const char *end = pattern + length, *text_end = text + strlen(text);
  bool at_start = pattern < end && *pattern == '^';
  pattern += at_start;
  bool at_end = pattern < end && end[-1] == '$';
  end -= at_end;
  for (;; at_start = false) {
    const char *star = memchr(pattern, '*', end - pattern);
    size_t piece = (star ? star : end) - pattern, left = text_end - text;
    if (piece > left)
      return false;
    if (!star && at_end)
      return (!at_start || piece == left) &&
             !memcmp(text_end - piece, pattern, piece);
    const char *found = memmem(text, at_start ? piece : left, pattern, piece);
    if (!found || !star)
      return found;
    text = found + piece;
    pattern = star + 1;
  }
}
