// Loaded ahead of the plugin by flags that were written down for one compiler.
// In another, the plugin would fail on some missing symbol, or crash.
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A statically linked clang may lack LLVMGetVersion, but each has a resource
// directory named after its version.
__attribute__((constructor)) static void check_compiler_version(void) {
  char program[PATH_MAX], pattern[PATH_MAX + 32];
  glob_t found;
  if (!realpath("/proc/self/exe", program))
    return;
  snprintf(pattern, sizeof pattern, "%s/../lib/clang/[0-9][0-9]",
           dirname(program));
  if (glob(pattern, 0, NULL, &found))
    return;
  const char *version = "";
  for (size_t i = 0; i < found.gl_pathc && strcmp(version, HIPSAN_LLVM_MAJOR);
       i++)
    version = strrchr(found.gl_pathv[i], '/') + 1;
  if (strcmp(version, HIPSAN_LLVM_MAJOR)) {
    fprintf(stderr,
            "hipsan: error: these flags load the plugin for LLVM %s, but the "
            "compiler is LLVM %s: use clang %s, or take the flags from `hipsan "
            "flags --compiler=CLANG` of a hipsan built for LLVM %s\n",
            HIPSAN_LLVM_MAJOR, version, HIPSAN_LLVM_MAJOR, version);
    _exit(1);
  }
  globfree(&found);
}
