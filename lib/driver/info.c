// hipsan info: the toolchain and the devices, and how to get what is missing.
#include "driver/commands.h"
#include "driver/toolchain.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static bool show(const char *name, Part part) {
  printf("  %-16s %s%s\n", name,
         part.path ? "" : "MISSING: ", part.path ?: part.remedy);
  return part.path;
}

static bool show_compiler(void) {
  Part clang = find_clang(NULL);
  if (!show("compiler", clang))
    return false;
  const char *version[] = {clang.path, "--version", NULL};
  show("", (Part){first_output_line(version), "it does not run"});
  bool complete = show("plugin", find_plugin(clang.path));
  complete &=
      show("linker", (Part){ask_clang(clang.path, "-print-prog-name=ld.lld"),
                            "install lld of the same version"});
  const char *asan =
      ask_clang(clang.path, "-print-file-name=libclang_rt.asan.a")
          ?: ask_clang(clang.path,
                       "-print-file-name=libclang_rt.asan-x86_64.a");
  show("host ASan",
       (Part){asan, "install compiler-rt (Debian's libclang-rt-N-dev), or "
                    "build with -Xarch_device -fsanitize=address"});
  return complete;
}

static Part find_hip_runtime(const char *rocm) {
  Part runtime = {NULL, "install ROCm to run on an AMD GPU; `hipsan run --cpu` "
                        "does not need it"};
  runtime.path = existing(rocm, "lib/libamdhip64.so.7")
                     ?: existing(rocm, "lib/libamdhip64.so.6");
  return runtime;
}

static void show_amd_gpus(void) {
  Words gpus = amd_gpus();
  for (size_t i = 0; i < gpus.count; i++)
    show("GPU", (Part){access("/dev/kfd", R_OK | W_OK) ? NULL : gpus.items[i],
                       "access to /dev/kfd: join the group that owns it"});
  if (!gpus.count)
    show("GPU", (Part){"none", NULL});
}

static void show_nvidia_gpus(void) {
  const char *query[] = {"nvidia-smi", "--query-gpu=name,compute_cap",
                         "--format=csv,noheader", NULL};
  show("first GPU", (Part){first_output_line(query) ?: "none", NULL});
}

// Its libraries may be missing although its file is there.
static Part loadable(Part library) {
  if (library.path && !dlopen(library.path, RTLD_LAZY))
    return (Part){NULL, xasprintf("%s; install that library", dlerror())};
  return library;
}

int info_command(int argc, char **argv) {
  if (argc == 2 && IS_ANY(argv[1], "--rocm"))
    return puts(require(find_rocm(NULL))) < 0;
  if (argc > 1)
    fail("unexpected '%s'; usage: hipsan info [--rocm]", argv[1]);
  puts("hipsan " HIPSAN_VERSION);
  bool complete = show_compiler();
  complete &= show("runtime", find_runtime());
  complete &= show("CPU device", loadable(find_cpu_device()));

  puts("AMD");
  Part rocm = find_rocm(NULL);
  bool has_platform = show("ROCm", rocm);
  show("HIP runtime", find_hip_runtime(rocm.path));
  show_amd_gpus();

  puts("NVIDIA");
  has_platform |= show("CUDA", find_cuda(NULL));
  show("HIP headers", find_hip_for_nvidia(rocm.path));
  show_nvidia_gpus();
  return !complete || !has_platform;
}
