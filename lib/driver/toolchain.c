#include "driver/toolchain.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *require(Part part) {
  if (!part.path)
    fail("%s", part.remedy);
  return part.path;
}

const char *own_path(const char *relative) {
  static const char *prefix;
  if (!prefix) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
      fail("cannot find its own files, because /proc is not mounted");
    prefix = dirname(dirname(program));
  }
  return concat(prefix, "/", relative, NULL);
}

Part find_own(const char *relative) {
  const char *path = own_path(relative);
  return (Part){
      access(path, F_OK) ? NULL : path,
      xasprintf("%s is missing: install or build hipsan again", path)};
}

Part find_runtime(void) { return find_own("lib/libhipsan.so"); }

Part find_cpu_device(void) {
  return find_own("lib/hipsan/cpu/libamdhip64.so.6");
}

static const char *find_program(const char *name) {
  if (strchr(name, '/'))
    return access(name, X_OK) ? NULL : name;
  char *path = xstrdup(environment("PATH") ?: "/usr/bin:/bin");
  for (const char *directory; (directory = strsep(&path, ":"));) {
    const char *program = existing(directory, name);
    if (program)
      return program;
  }
  return NULL;
}

Part find_clang(const char *chosen) {
  chosen = chosen ?: environment("HIPSAN_CLANG");
  if (chosen)
    return (Part){find_program(chosen),
                  xasprintf("the compiler '%s' does not exist", chosen)};
  return (Part){
      find_program(HIPSAN_CLANG) ?: find_program("clang++-" HIPSAN_LLVM_MAJOR),
      HIPSAN_CLANG " is missing: install clang and lld " HIPSAN_LLVM_MAJOR
                   ", or name another clang++ in HIPSAN_CLANG"};
}

static int number(const char *text) { return strtol(text, NULL, 10); }

// Starting clang takes as long as a small compile, so its resource directory
// answers for the usual version.
static int llvm_major(const char *clang) {
  char *program = realpath(clang, NULL);
  if (program &&
      existing(dirname(program), "../lib/clang/" HIPSAN_LLVM_MAJOR) &&
      !strcmp(clang, HIPSAN_CLANG))
    return number(HIPSAN_LLVM_MAJOR);
  const char *banner =
      first_output_line((const char *[]){clang, "--version", 0});
  const char *version = banner ? strstr(banner, "clang version ") : NULL;
  return version ? number(after(version, "clang version ")) : 0;
}

Part find_plugin(const char *clang) {
  int major = llvm_major(clang);
  if (!major)
    return (Part){NULL, xasprintf("%s is not clang: name a clang++ or "
                                  "amdclang++ in HIPSAN_CLANG",
                                  clang)};
  Part plugin = find_own(xasprintf("lib/hipsan/hipsan-llvm%d.so", major));
  plugin.remedy = xasprintf(
      "%s is LLVM %d, and this hipsan has no plugin for it: use clang %s, or "
      "install that LLVM's headers (llvm-%d-dev, or ROCm's rocm-llvm-dev) and "
      "rebuild hipsan with -DLLVM_DIR set to their lib/cmake/llvm",
      clang, major, HIPSAN_LLVM_MAJOR, major);
  return plugin;
}

const char *ask_clang(const char *clang, const char *question) {
  const char *path = first_output_line((const char *[]){clang, question, NULL});
  return path && *path == '/' && !access(path, F_OK) ? path : NULL;
}

// A root that the user names is never passed over for another.
static const char *root_with(const char *marker, const char *chosen,
                             const char *const *defaults) {
  if (chosen)
    return existing(chosen, marker) ? chosen : NULL;
  for (; *defaults; defaults++)
    if (existing(*defaults, marker))
      return realpath(*defaults, NULL);
  return NULL;
}

static const char *not_found(const char *what, const char *chosen,
                             const char *remedy) {
  return chosen ? xasprintf("%s is not in %s: %s", what, chosen, remedy)
                : xasprintf("%s was not found: %s", what, remedy);
}

Part find_rocm(const char *chosen) {
  chosen = chosen ?: environment("ROCM_PATH");
  const char *defaults[] = {own_path("lib/hipsan/rocm"), "/opt/rocm", NULL};
  return (Part){root_with("include/hip/hip_runtime.h", chosen, defaults),
                not_found("HIP", chosen,
                          "install ROCm 6 or later, and name its root in "
                          "ROCM_PATH unless that is /opt/rocm")};
}

Part find_cuda(const char *chosen) {
  const char *installed = environment("CUDA_PATH") ?: environment("CUDA_HOME");
  // A toolkit that ./dev downloaded comes first: HIP's headers suit it.
  const char *defaults[] = {own_path("lib/hipsan/cuda"),
                            installed ?: "/usr/local/cuda", NULL};
  return (Part){root_with("include/cuda_runtime.h", chosen, defaults),
                not_found("CUDA", chosen,
                          "install its toolkit, and name its root in "
                          "CUDA_PATH unless that is /usr/local/cuda")};
}

Part find_hip_for_nvidia(const char *rocm) {
  const char *defaults[] = {own_path("lib/hipsan/hip-nvidia"), rocm, NULL};
  return (Part){root_with("include/hip/nvidia_detail", NULL, defaults),
                "HIP's headers for NVIDIA were not found: install ROCm's "
                "hip-runtime-nvidia and hip-dev"};
}

Words amd_gpus(void) {
  Words gpus = {0};
  glob_t nodes;
  if (glob("/sys/class/kfd/kfd/topology/nodes/*/properties", 0, NULL, &nodes))
    return gpus;
  for (size_t i = 0; i < nodes.gl_pathc; i++) {
    FILE *properties = fopen(nodes.gl_pathv[i], "r");
    if (!properties)
      continue;
    for (char line[128]; fgets(line, sizeof line, properties);) {
      int version = number(after(line, "gfx_target_version ") ?: "0");
      if (!version)
        continue;
      const char *name = xasprintf("gfx%d%x%x", version / 10000,
                                   version / 100 % 100, version % 100);
      if (!is_listed(name, gpus.items))
        ADD(&gpus, name);
    }
    fclose(properties);
  }
  globfree(&nodes);
  return gpus;
}
