// hipsan run: starts a program with the runtime preloaded.
#include "driver/commands.h"
#include "driver/toolchain.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

// LD_PRELOAD cannot quote a space, but LD_LIBRARY_PATH takes one as it is.
static void preload(const char *library) {
  if (strpbrk(library, ":;"))
    fail("the loader cannot use %s: move hipsan to a path without ':' or ';'",
         library);
  if (strchr(library, ' ')) {
    prepend_to_environment("LD_LIBRARY_PATH", dirname(xstrdup(library)));
    library = lbasename(library);
  }
  prepend_to_environment("LD_PRELOAD", library);
}

// PyTorch carves tensors from large blocks, inside which no overflow shows.
static void turn_off_caching_allocator(const char *program) {
  const char *const switches[] = {"PYTORCH_NO_CUDA_MEMORY_CACHING",
                                  "PYTORCH_NO_HIP_MEMORY_CACHING"};
  if (getenv(switches[0]) || getenv(switches[1]))
    return;
  setenv(switches[0], "1", 1);
  setenv(switches[1], "1", 1);
  const char *name = lbasename(program);
  if (strstr(name, "python") || strstr(name, ".py") ||
      IS_ANY(name, "pytest", "torchrun", "jupyter", "deepspeed", "accelerate"))
    fprintf(stderr,
            "hipsan: PyTorch's caching allocator hides overflows, so it is "
            "turned off (%s=1)\n",
            switches[0]);
}

int run_command(int argc, char **argv) {
  bool cpu = false;
  int first = 1;
  while (first < argc && argv[first][0] == '-') {
    const char *option = argv[first++];
    if (!strcmp(option, "--"))
      break;
    if (strcmp(option, "--cpu"))
      fail("unknown option '%s'; usage: hipsan run [--cpu] PROGRAM [ARG...]",
           option);
    cpu = true;
  }
  if (first == argc)
    fail("no program to run; usage: hipsan run [--cpu] PROGRAM [ARG...]");

  if (cpu) {
    // The search path serves dlopen; preloading also beats a DT_RPATH.
    const char *device = require(find_cpu_device());
    prepend_to_environment("LD_LIBRARY_PATH", dirname(xstrdup(device)));
    preload(device);
  }
  preload(require(find_runtime()));
  // A shared ASan runtime refuses to start behind a preloaded library.
  prepend_to_environment("ASAN_OPTIONS", "verify_asan_link_order=0");
  turn_off_caching_allocator(argv[first]);
  execute((const char *const *)argv + first);
}
