// Formats a device printf message: a word that picks the stream, the format,
// then the arguments. Strings are inline, padded to whole words.
#include "cpu/engine/worker.h"

#include <stdio.h>

typedef struct {
  const uint64_t *next, *end;
} Words;

static uint64_t take_word(Words *words) {
  return words->next < words->end ? *words->next++ : 0;
}

static const char *take_string(Words *words) {
  const char *text = (const char *)words->next;
  size_t room = (words->end - words->next) * sizeof(uint64_t);
  size_t length = room ? strnlen(text, room) : 0;
  if (length == room)
    return "";
  words->next += length / sizeof(uint64_t) + 1;
  return text;
}

// Copies flags, width and precision, with each `*` replaced by its argument.
static char *expand_stars(const char *start, size_t length, Words *words) {
  char *text = format("%%");
  for (const char *c = start; c < start + length; ++c) {
    int number = *c == '*' ? (int)take_word(words) : 0;
    char *longer = *c != '*' ? format("%s%c", text, *c)
                   : c[-1] == '.' && number < 0
                       ? format("%.*s", (int)strlen(text) - 1, text)
                       : format("%s%d", text, number);
    free(text);
    text = longer;
  }
  return text;
}

// Prints the conversion whose `%` precedes `start`, and returns its end.
static const char *print_conversion(FILE *out, const char *start,
                                    Words *words) {
  size_t options = strspn(start, "-+ #0123456789.*");
  size_t size = strspn(start + options, "hljzt");
  const char *kind = start + options + size;
  char *prefix = expand_stars(start, options, words);
  char *pattern = format("%s%.*s", prefix, (int)size + 1, start + options);
  if (*kind == '%') {
    fputc('%', out);
  } else if (*kind == 's' && !size) {
    fprintf(out, pattern, take_string(words));
  } else if (*kind && strchr("diouxXcp", *kind)) {
    fprintf(out, pattern, take_word(words));
  } else if (*kind && strchr("fFeEgGaA", *kind)) {
    uint64_t bits = take_word(words);
    double value;
    memcpy(&value, &bits, sizeof value);
    fprintf(out, pattern, value);
  } else {
    fputs(pattern, out);
  }
  free(prefix);
  free(pattern);
  return *kind ? kind + 1 : kind;
}

int print_message(const uint64_t *message, size_t count) {
  Words words = {message, message + count};
  FILE *stream = take_word(&words) & 1 ? stderr : stdout;
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out)
    return -1;
  for (const char *c = take_string(&words); *c;) {
    if (*c == '%')
      c = print_conversion(out, c + 1, &words);
    else
      fputc(*c++, out);
  }
  fclose(out);
  fwrite(text, 1, length, stream);
  fflush(stream);
  free(text);
  return (int)length;
}
