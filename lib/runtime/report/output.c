// Files are opened for each write. So a clean run leaves no log behind, a
// forked child gets its own, and a program that closes descriptors loses
// nothing.
#include "runtime/report/output.h"
#include "runtime/report/ending.h"
#include "runtime/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char start_directory[PATH_MAX];

static bool write_all(int descriptor, const char *text) {
  for (size_t left = strlen(text); left;) {
    ssize_t written = write(descriptor, text, left);
    if (written < 0 && errno == EAGAIN)
      poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
    else if (written < 0 && errno != EINTR)
      return false;
    if (written > 0)
      text += written, left -= written;
  }
  return true;
}

// Returns the placeholder's last character, or null if it is not valid.
static const char *put_placeholder(FILE *out, const char *after_percent) {
  if (*after_percent == '%' || *after_percent == 'p') {
    if (*after_percent == 'p')
      fprintf(out, "%d", getpid());
    else
      fputc('%', out);
    return after_percent;
  }
  const char *end = strchr(after_percent, '}');
  if (strncmp(after_percent, "q{", 2) != 0 || !end)
    return NULL;
  char *name = strndup(after_percent + 2, end - after_percent - 2);
  const char *value = name ? getenv(name) : NULL;
  free(name);
  // Outside the launcher that sets it, the process id keeps files apart.
  if (value)
    fputs(value, out);
  else
    fprintf(out, "%d", getpid());
  return end;
}

// Returns null if `pattern` is not valid. The caller frees the path.
static char *expand_path(const char *pattern, bool needs_pid) {
  char *path = NULL;
  size_t length;
  FILE *out = open_memstream(&path, &length);
  if (!out)
    return NULL;
  int prefix = fprintf(out, "%s/", start_directory);
  const char *at = pattern;
  for (; *at; at++) {
    if (*at != '%')
      fputc(*at, out);
    else if (!(at = put_placeholder(out, at + 1)))
      break;
  }
  if (needs_pid && !strstr(pattern, "%p") && !strstr(pattern, "%q"))
    fprintf(out, ".%d", getpid());
  fclose(out);
  if (!at || !path) {
    free(path);
    return NULL;
  }
  if (path[prefix] == '/')
    memmove(path, path + prefix, length - prefix + 1);
  return path;
}

static void check_path(const char *option, const char *pattern) {
  char *path = expand_path(pattern, false);
  if (!path)
    fatal("option '%s' takes the placeholders %%p, %%q{NAME} and %%%%, not "
          "those of '%s'",
          option, pattern);
  free(path);
}

static bool append_to_file(char *path, const char *text) {
  for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0777);
    *slash = '/';
  }
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0)
    return false;
  bool written = write_all(file, text);
  return !close(file) && written;
}

static int standard_stream(const char *path) {
  return !path || !*path || !strcmp(path, "stderr") ? STDERR_FILENO
         : !strcmp(path, "stdout")                  ? STDOUT_FILENO
                                                    : -1;
}

static void send_to(const char *pattern, bool needs_pid, bool *has_failed,
                    const char *text) {
  int saved_errno = errno, stream = standard_stream(pattern);
  char *path = stream < 0 ? expand_path(pattern, needs_pid) : NULL;
  if (stream >= 0) {
    write_all(stream, text);
  } else if (!path || !append_to_file(path, text)) {
    if (!__atomic_exchange_n(has_failed, true, __ATOMIC_RELAXED))
      dprintf(STDERR_FILENO, "hipsan: cannot write to %s (%s); using stderr\n",
              path ? path : pattern, strerror(errno));
    write_all(STDERR_FILENO, text);
  }
  free(path);
  errno = saved_errno;
}

void output_text(const char *text) {
  static bool has_failed;
  send_to(flags.log_path, true, &has_failed, text);
}

static void output_json(const char *line) {
  static bool has_failed;
  send_to(flags.json_path, false, &has_failed, line);
}

void output_init(void) {
  if (!getcwd(start_directory, sizeof start_directory))
    memcpy(start_directory, ".", sizeof ".");
  check_path("log_path", flags.log_path);
  check_path("json_path", flags.json_path);
  // An empty file tells a clean run from one that was never checked.
  output_json("");
}

void output_record(const json_t *record) {
  char *json = *flags.json_path ? json_dumps(record, JSON_COMPACT) : NULL,
       *line;
  if (json && asprintf(&line, "%s\n", json) >= 0) {
    output_json(line);
    free(line);
  }
  free(json);
}

bool output_has_color(void) {
  if (flags.color != COLOR_AUTO)
    return flags.color == COLOR_ALWAYS;
  return terminal_has_color(standard_stream(flags.log_path));
}

// On the stack, because notices also tell that memory has run out.
typedef struct {
  char text[4096];
} Line;

static void format_line(Line *line, const char *format, va_list arguments) {
  char *text = stpcpy(line->text, "hipsan: ");
  vsnprintf(text, sizeof line->text - sizeof "hipsan: ", format, arguments);
  memcpy(text + strlen(text), "\n", sizeof "\n");
}

void notice(const char *format, ...) {
  Line line;
  va_list arguments;
  va_start(arguments, format);
  format_line(&line, format, arguments);
  va_end(arguments);
  output_text(line.text);
}

void fatal(const char *format, ...) {
  Line line;
  va_list arguments;
  va_start(arguments, format);
  format_line(&line, format, arguments);
  va_end(arguments);
  write_all(STDERR_FILENO, line.text);
  end_process(1);
}
