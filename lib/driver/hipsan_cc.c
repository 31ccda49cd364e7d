// hipsan-cc: stands in for hipcc, and becomes clang.
#include "driver/clang_flags.h"
#include "driver/toolchain.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static void add_from_environment(Words *words, const char *name) {
  const char *value = environment(name);
  if (value)
    add_list(words, (const char *const *)buildargv(value));
}

static Request read_command_line(char **argv) {
  Words words = {0};
  for (argv++; *argv; argv++) {
    // A response file may start with a byte order mark.
    const char *word = after(*argv, "\xef\xbb\xbf") ?: *argv;
    if (*word)
      ADD(&words, word);
  }
  if (!words.count)
    fail("no input files; `hipsan help` shows how to start");
  Request request = read_request(words.items);
  if (request.has_gpu_source)
    add_from_environment(&words, "HIPCC_COMPILE_FLAGS_APPEND");
  if (!request.stops_before_link)
    add_from_environment(&words, "HIPCC_LINK_FLAGS_APPEND");
  return read_request(words.items);
}

static Words clang_command(Request *request) {
  const char *clang = require(find_clang(NULL));
  bool links = request->has_input && !request->stops_before_link;
  Words command = {0};
  ADD(&command, clang, "--driver-mode=g++", "--start-no-unused-arguments");
  add_platform_flags(&command, request);
  add_compile_flags(&command, request, clang);
  // hipcc's default. A build that names the language was written for clang.
  if (request->has_gpu_source && !request->names_level &&
      !request->names_language)
    ADD(&command, "-O3");
  if (links && !request->linker) {
    request->linker = "lld";
    ADD(&command, "-fuse-ld=lld");
  }
  if (links)
    add_link_flags(&command, request, clang);
  // hipcc does not warn of unused flags, and Makefiles give every step the
  // same ones, so the user's stay inside the bracket too.
  add_list(&command, request->arguments.items);
  if (links)
    add_platform_libraries(&command, request);
  ADD(&command, "--end-no-unused-arguments");
  return command;
}

// What came in a response file may be too long for a command line.
static Words through_response_file(Words command) {
  int descriptor = memfd_create("hipsan-cc", 0);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!file || writeargv((char *const *)command.items + 1, file) ||
      fflush(file))
    fail("cannot write a response file: %s", strerror(errno));
  Words shortened = {0};
  ADD(&shortened, command.items[0], xasprintf("@/proc/self/fd/%d", descriptor));
  return shortened;
}

int main(int argc, char **argv) {
  char **given = argv;
  expandargv(&argc, &argv);
  Request request = read_command_line(argv);
  Words command = clang_command(&request);
  // Clang's device linker ignores --cuda-path, and looks on PATH.
  if (request.nvidia)
    prepend_to_environment(
        "PATH", concat(require(find_cuda(request.cuda)), "/bin", NULL));
  execute((argv == given ? command : through_response_file(command)).items);
}
