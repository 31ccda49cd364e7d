// A record as text, in ASan's form.
#include "runtime/report/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  FILE *out;
  const char *error, *access, *place, *heading, *plain; // terminal colours
} Printer;

static Printer make_printer(FILE *out, bool color) {
  if (!color)
    return (Printer){out, "", "", "", "", ""};
  return (Printer){out,          "\033[1;31m", "\033[1;34m",
                   "\033[1;32m", "\033[1;35m", "\033[0m"};
}

// Names and paths must not be able to start a line or steer the terminal.
static void put_field(FILE *out, const char *before, const json_t *object,
                      const char *key) {
  const char *text = record_text(object, key);
  if (*text)
    fputs(before, out);
  for (; *text; text++) {
    bool control =
        ((unsigned char)*text < ' ' && *text != '\t') || *text == 127;
    fputc(control ? '?' : *text, out);
  }
}

static const char *plural(long long count) { return count == 1 ? "" : "s"; }

static void put_triple(FILE *out, const char *before, const json_t *record,
                       const char *key) {
  json_t *triple = json_object_get(record, key);
  if (triple)
    fprintf(out, "%s(%lld,%lld,%lld)", before,
            json_integer_value(json_array_get(triple, 0)),
            json_integer_value(json_array_get(triple, 1)),
            json_integer_value(json_array_get(triple, 2)));
}

static void put_position(FILE *out, const char *before, const json_t *frame) {
  if (*record_text(frame, "file")) {
    put_field(out, before, frame, "file");
    if (record_number(frame, "line"))
      fprintf(out, ":%lld", record_number(frame, "line"));
    if (record_number(frame, "line") && record_number(frame, "column"))
      fprintf(out, ":%lld", record_number(frame, "column"));
  } else if (*record_text(frame, "module")) {
    fputs(before, out);
    put_field(out, "(", frame, "module");
    put_field(out, "+", frame, "offset");
    fputc(')', out);
  }
}

static void put_stack(FILE *out, const json_t *frames) {
  size_t i;
  json_t *frame;
  json_array_foreach(frames, i, frame) {
    fprintf(out, "    #%zu", i);
    put_field(out, " in ", frame, "function");
    put_position(out, " ", frame);
    fputc('\n', out);
  }
}

static void put_titled_stack(const Printer *p, const char *title,
                             const json_t *frames) {
  if (!json_array_size(frames))
    return;
  fprintf(p->out, "%s%s:%s\n", p->heading, title, p->plain);
  put_stack(p->out, frames);
}

static void put_source(const Printer *p, const json_t *record) {
  const char *source = record_text(record, "source");
  if (!*source)
    return;
  json_t *site = record_site(record);
  int width = fprintf(p->out, "%7lld", record_number(site, "line"));
  put_field(p->out, " | ", record, "source");
  long long column = record_number(site, "column");
  if (column > 0 && (size_t)column <= strlen(source)) {
    fprintf(p->out, "\n%*s | ", width, "");
    // A column counts bytes, of which UTF-8's continuation bytes take no room.
    for (long long i = 0; i < column - 1; i++)
      if ((source[i] & 0xc0) != 0x80)
        fputc(source[i] == '\t' ? '\t' : ' ', p->out);
    fprintf(p->out, "%s^%s", p->place, p->plain);
  }
  fputc('\n', p->out);
}

static void put_access(FILE *out, const json_t *record) {
  long long size = record_number(record, "size");
  long long count = record_number(record, "count");
  if (record_is(record, "kind", "leak")) {
    fprintf(out, "Leak of %lld byte%s in %lld allocation%s", size, plural(size),
            count, plural(count));
    return;
  }
  if (record_is(record, "access", "read"))
    fprintf(out, "READ of size %lld", size);
  else if (record_is(record, "access", "write"))
    fprintf(out, "WRITE of size %lld", size);
  else if (record_is(record, "access", "atomic"))
    fprintf(out, "atomic WRITE of size %lld", size);
  else if (record_is(record, "access", "free"))
    fputs("FREE", out);
  else if (*record_text(record, "access"))
    put_field(out, "", record, "access");
  else
    fputs("Bad argument", out);
  put_field(out, " in kernel ", record, "kernel");
  put_field(out, " in ", record, "call");
  put_triple(out, ", block ", record, "block");
  put_triple(out, " thread ", record, "thread");
  if (count > 1)
    fprintf(out, ", and %lld more time%s", count - 1, plural(count - 1));
}

static void put_object(FILE *out, const json_t *object, uint64_t address) {
  uint64_t base = record_address(object, "base");
  uint64_t size = record_number(object, "size"), offset = address - base;
  bool before = (int64_t)offset < 0, inside = !before && offset < size;
  uint64_t distance = before ? -offset : inside ? offset : offset - size;
  fprintf(out, "%" PRIu64 " byte%s %s a %s%" PRIu64 "-byte", distance,
          plural((long long)distance),
          before   ? "before"
          : inside ? "inside"
                   : "after",
          json_is_true(json_object_get(object, "freed")) ? "freed " : "", size);
  put_field(out, " ", object, "memory");
  if (*record_text(object, "name")) {
    put_field(out, " '", object, "name");
    fputc('\'', out);
  }
  fprintf(out, " [0x%" PRIx64 ",0x%" PRIx64 ")", base, base + size);
}

static void put_place(FILE *out, const json_t *record) {
  json_t *object = json_object_get(record, "object");
  uint64_t address = record_address(record, "address");
  fprintf(out, "0x%" PRIx64 " is ", address);
  if (object)
    put_object(out, object, address);
  else if (record_is(record, "kind", "null-pointer"))
    fprintf(out, "%" PRIu64 " byte%s from a null pointer", address,
            plural((long long)address));
  else
    fputs("not in any known allocation", out);
  if (record_number(record, "argument"))
    fprintf(out, ", %sargument %lld",
            *record_text(record, "kernel") ? "kernel " : "",
            record_number(record, "argument"));
}

static bool has_place(const json_t *record) {
  return json_object_get(record, "object") ||
         (json_object_get(record, "address") &&
          !record_is(record, "kind", "misaligned"));
}

static void put_remarks(FILE *out, const json_t *record) {
  json_t *object = json_object_get(record, "object");
  uint64_t offset =
      record_address(record, "address") - record_address(object, "base");
  uint64_t room = record_number(object, "size") - offset;
  uint64_t size = record_number(record, "size");
  if (record_is(record, "kind", "out-of-bounds") &&
      offset < (uint64_t)record_number(object, "size") && size > room)
    fprintf(out, "the access ends %" PRIu64 " byte%s after it\n", size - room,
            plural((long long)(size - room)));
  if (record_number(record, "alignment"))
    fprintf(out, "the access needs an address that is a multiple of %lld\n",
            record_number(record, "alignment"));
  if (*record_text(record, "detail")) {
    put_field(out, "", record, "detail");
    fputc('\n', out);
  }
}

static void put_history(const Printer *p, const json_t *object) {
  if (*record_text(object, "file")) {
    put_position(p->out, "declared at ", object);
    fputc('\n', p->out);
  }
  put_titled_stack(p, "freed here", json_object_get(object, "freed_at"));
  put_titled_stack(p, "allocated here",
                   json_object_get(object, "allocated_at"));
}

static void put_objects(const Printer *p, const json_t *record) {
  if (has_place(record)) {
    fputs(p->place, p->out);
    put_place(p->out, record);
    fprintf(p->out, "%s\n", p->plain);
  }
  put_remarks(p->out, record);
  put_history(p, json_object_get(record, "object"));
  json_t *neighbor = json_object_get(record, "neighbor");
  if (!neighbor)
    return;
  fprintf(p->out, "%sit lands in another object, ", p->place);
  put_object(p->out, neighbor, record_address(record, "address"));
  fprintf(p->out, "%s\n", p->plain);
  put_history(p, neighbor);
}

static void put_launch(const Printer *p, const json_t *record) {
  json_t *frames = json_object_get(record, "host_stack");
  fprintf(p->out, "%slaunched%s", p->heading, frames ? " here," : "");
  put_triple(p->out, " with grid ", record, "grid_size");
  put_triple(p->out, " and block ", record, "block_size");
  if (record_number(record, "device"))
    fprintf(p->out, " on device %lld", record_number(record, "device"));
  fprintf(p->out, "%s%s\n", frames ? ":" : "", p->plain);
  put_stack(p->out, frames);
}

static void put_hint(FILE *out, const json_t *record) {
  if (!*record_text(record, "hint"))
    return;
  put_field(out, "HINT: ", record, "hint");
  fputc('\n', out);
}

// For a merged record: "seen in 5 processes, ranks 0-3, 7".
static void put_witnesses(FILE *out, const json_t *record) {
  long long processes = record_number(record, "processes");
  if (!processes)
    return;
  fprintf(out, "seen in %lld process%s", processes, processes == 1 ? "" : "es");
  json_t *ranks = json_object_get(record, "ranks");
  size_t count = json_array_size(ranks);
  for (size_t first = 0, last; first < count; first = last + 1) {
    unsigned long long rank = json_integer_value(json_array_get(ranks, first));
    fprintf(out,
            first       ? ", %llu"
            : count > 1 ? ", ranks %llu"
                        : ", rank %llu",
            rank);
    for (last = first; last + 1 < count; last++, rank++)
      if (json_integer_value(json_array_get(ranks, last + 1)) !=
          (long long)(rank + 1))
        break;
    if (last > first)
      fprintf(out, "-%llu", rank);
  }
  fputc('\n', out);
}

// CTest takes what stands between the colon and the last " on" for the kind.
static void put_heading(const Printer *p, const json_t *record) {
  fprintf(p->out, "%s==%lld==ERROR: AddressSanitizer:", p->error,
          record_number(record, "pid"));
  put_field(p->out, " ", record, "kind");
  if (json_object_get(record, "address"))
    put_field(p->out, " on device address ", record, "address");
  else
    fprintf(p->out, " on device %lld", record_number(record, "device"));
  if (json_object_get(record, "rank"))
    fprintf(p->out, " in rank %lld", record_number(record, "rank"));
  fprintf(p->out, "%s\n%s", p->plain, p->access);
  put_access(p->out, record);
  fprintf(p->out, "%s\n", p->plain);
}

void record_print_summary(FILE *out, const json_t *record) {
  json_t *site = record_site(record);
  put_field(out, "", record, "kind");
  put_position(out, " ", site);
  if (*record_text(site, "function"))
    put_field(out, " in ", site, "function");
  else
    put_field(out, " in ", record, "kernel");
}

void record_print_description(FILE *out, const json_t *record) {
  put_access(out, record);
  fputc('\n', out);
  if (has_place(record)) {
    put_place(out, record);
    fputc('\n', out);
  }
  put_remarks(out, record);
  put_hint(out, record);
  put_witnesses(out, record);
}

void record_print(FILE *out, const json_t *record, bool color) {
  Printer p = make_printer(out, color);
  bool in_kernel = json_object_get(record, "device_stack");
  put_heading(&p, record);
  put_stack(out,
            json_object_get(record, in_kernel ? "device_stack" : "host_stack"));
  size_t i;
  json_t *frame;
  json_array_foreach(json_object_get(record, "alternatives"), i, frame) {
    put_position(out, "    or at ", frame);
    fputs(", which the optimizer merged with it\n", out);
  }
  // The source line follows the stack that it is from.
  bool is_leak = record_is(record, "kind", "leak");
  bool is_from_launch = record_library_caller(record);
  if (!is_leak && !is_from_launch)
    put_source(&p, record);
  fputc('\n', out);
  put_objects(&p, record);
  if (is_leak)
    put_source(&p, record);
  if (in_kernel)
    put_launch(&p, record);
  if (is_from_launch)
    put_source(&p, record);
  put_hint(out, record);
  put_witnesses(out, record);
  fputs("\nSUMMARY: AddressSanitizer: ", out);
  record_print_summary(out, record);
  fputc('\n', out);
}

bool terminal_has_color(int descriptor) {
  const char *terminal = getenv("TERM"), *no_color = getenv("NO_COLOR");
  return isatty(descriptor) && !(no_color && *no_color) &&
         !(terminal && !strcmp(terminal, "dumb"));
}
