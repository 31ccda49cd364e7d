#include "driver/clang_flags.h"
#include "driver/toolchain.h"

#include <stdlib.h>
#include <string.h>

static void add_amd_targets(Words *flags) {
  Words gpus = {0};
  const char *named = environment("HCC_AMDGPU_TARGET");
  if (named)
    ADD(&gpus, named);
  else
    gpus = amd_gpus();
  if (!gpus.count)
    ADD(&gpus, "gfx942");
  for (size_t i = 0; i < gpus.count; i++)
    ADD(flags, concat("--offload-arch=", gpus.items[i], NULL));
}

// Naming /usr/include again would put it before the C++ library's wrappers.
static void add_headers(Words *flags, const char *root) {
  if (!IS_ANY(root, "/usr", "/usr/"))
    ADD(flags, "-isystem", concat(root, "/include", NULL));
}

static void add_amd_flags(Words *flags, const Request *request) {
  const char *rocm = require(find_rocm(request->rocm));
  ADD(flags, concat("--rocm-path=", rocm, NULL), "-D__HIP_PLATFORM_AMD__=1");
  add_headers(flags, rocm);
  if (!request->names_gpu)
    add_amd_targets(flags);
}

static void add_nvidia_flags(Words *flags, const Request *request) {
  const char *cuda = require(find_cuda(request->cuda));
  ADD(flags, concat("--cuda-path=", cuda, NULL), "-Wno-unknown-cuda-version",
      "-D__HIP_PLATFORM_NVIDIA__=1");
  add_headers(flags, cuda);
  const char *cccl = existing(cuda, "include/cccl");
  if (cccl)
    ADD(flags, "-isystem", cccl);
  // CUDA source needs none of HIP's headers.
  const char *hip = find_hip_for_nvidia(find_rocm(request->rocm).path).path;
  if (hip)
    ADD(flags, "-idirafter", concat(hip, "/include", NULL));
  if (!request->names_gpu)
    ADD(flags, "--offload-arch=native");
}

void add_platform_flags(Words *flags, const Request *request) {
  if (request->nvidia)
    add_nvidia_flags(flags, request);
  else
    add_amd_flags(flags, request);
}

static void add_plugin_option(Words *flags, const char *option) {
  ADD(flags, "-Xclang", "-mllvm", "-Xclang", option);
}

// Clang marks the functions to check, as no_sanitize and ignore lists direct,
// only under its own ASan. The plugin takes the marks before that pass runs.
static void add_function_marks(Words *flags, const Request *request) {
  ADD(flags, "-Xarch_device",
      "-Wp,-fsanitize=address,-mllvm,-asan-globals=0,-mllvm,"
      "-asan-constructor-kind=none,-mllvm,-hipsan-honor-attributes");
  for (size_t i = 0; i < request->ignore_lists.count; i++) {
    const char *list = request->ignore_lists.items[i];
    if (strchr(list, ','))
      fail("clang cannot take an ignore list whose path has a comma: %s", list);
    ADD(flags, "-Xarch_device",
        concat("-Wp,-fsanitize-ignorelist=", list, NULL));
  }
  // Under ASan, clang's HIP headers would call ROCm's sanitizer library.
  if (!request->nvidia)
    ADD(flags, "-D__asan_malloc_impl(s,pc)=__ockl_dm_alloc(s)",
        "-D__asan_free_impl(a,pc)=__ockl_dm_dealloc(a)");
}

void add_compile_flags(Words *flags, const Request *request,
                       const char *clang) {
  const char *plugin = require(find_plugin(clang));
  ADD(flags, "-idirafter", own_path("include"),
      concat("-fpass-plugin=", plugin, NULL), "-Xclang", "-load", "-Xclang",
      plugin);
  if (!request->nvidia)
    ADD(flags, "-include", require(find_own("lib/hipsan/wavefront_size.h")));
  if (!request->nvidia && request->wave64)
    ADD(flags, "-D__HIPSAN_WAVE64__");
  if (request->relocatable_device_code)
    add_plugin_option(flags, "-hipsan-defer");
  // NVIDIA's linker would get machine code, where the plugin needs bitcode.
  if (request->relocatable_device_code && request->nvidia)
    ADD(flags, "--offload-new-driver", "-foffload-lto");
  if (!request->check_device)
    return;
  add_plugin_option(flags, "-hipsan-checks");
  if (request->keeps_all_checks)
    add_plugin_option(flags, "-hipsan-remove-checks=0");
  add_function_marks(flags, request);
  // Reports need lines and host stacks. The user's own flags come later and
  // win.
  ADD(flags, "-D__HIPSAN__=1", "-gline-tables-only", "-Xarch_host",
      "-fno-omit-frame-pointer");
}

static void add_run_path(Words *flags, const char *directory) {
  // -Wl would split a directory at its commas.
  ADD(flags, "-Xlinker", "-rpath", "-Xlinker", directory);
}

static void add_runtime(Words *flags, const char *mode) {
  require(find_runtime());
  ADD(flags, "-L", own_path("lib"),
      concat("-Wl,--push-state,-Bdynamic,", mode, NULL), "-lhipsan",
      "-Wl,--pop-state");
  add_run_path(flags, own_path("lib"));
}

// Only lld can wrap ASan's own call of the hook, which leaves the program free
// to define it too.
static void add_host_defaults(Words *flags, const char *linker) {
  if (linker && strstr(linker, "lld"))
    ADD(flags, "-Wl,--wrap=__asan_default_options", "-Xlinker",
        require(find_own("lib/hipsan/asan-defaults-wrap.o")));
  else
    ADD(flags, "-Xlinker", require(find_own("lib/hipsan/asan-defaults.o")));
}

// Where g++ links HIP objects, CMake adds the libraries that it saw in its
// probe of this compiler, except clang's own. GCC's ASan has the same
// interface.
static void offer_gcc_asan(Words *flags, const char *clang) {
  if (ask_clang(clang, "-print-file-name=libasan.so"))
    ADD(flags, "-L", own_path("lib/hipsan"), "-lhipsan_gcc_asan");
}

static void add_device_link_flags(Words *flags, const Request *request,
                                  const char *plugin) {
  if (request->nvidia)
    ADD(flags, "--offload-link", "-Xlinker",
        concat("--offload-opt=-load-pass-plugin=", plugin, NULL));
  else // each partition would repeat the embedded bitcode
    ADD(flags, "--hip-link", "-Xoffload-linker", "--lto-partitions=1",
        "-Xoffload-linker", concat("--load-pass-plugin=", plugin, NULL));
}

void add_link_flags(Words *flags, const Request *request, const char *clang) {
  if (request->relocatable_device_code)
    add_device_link_flags(flags, request, require(find_plugin(clang)));
  if (request->links_object)
    return;
  if (request->check_device && request->relocatable_device_code &&
      request->nvidia)
    ADD(flags, "-Wl,--wrap=__cudaRegisterFatBinary", "-Xlinker",
        require(find_own("lib/hipsan/cuda-registration.o")));
  if (request->check_device)
    add_runtime(flags, "--no-as-needed");
  if (request->check_host && !request->links_library)
    add_host_defaults(flags, request->linker);
  if (request->check_host && request->is_cmake_probe)
    offer_gcc_asan(flags, clang);
}

void add_platform_libraries(Words *flags, const Request *request) {
  if (request->links_object)
    return;
  const char *root = require(request->nvidia ? find_cuda(request->cuda)
                                             : find_rocm(request->rocm));
  const char *directory = existing(root, "lib64") ?: existing(root, "lib");
  if (!request->nvidia)
    directory = concat(root, "/lib", NULL);
  if (directory) {
    ADD(flags, "-L", directory);
    add_run_path(flags, directory);
  }
  // The runtime finds the vendor's functions in a shared library, which no
  // checked object may name itself.
  if (request->nvidia && request->static_cudart && !request->check_device)
    ADD(flags, "-lcudart_static", "-ldl", "-lrt", "-lpthread");
  else
    ADD(flags, "-Wl,--push-state,-Bdynamic,--no-as-needed",
        request->nvidia ? "-lcudart" : "-lamdhip64", "-Wl,--pop-state");
  // For objects that were compiled with checks, where the link step's flags
  // do not say so. After the vendor's library, nothing else asks for it.
  if (!request->check_device && find_runtime().path)
    add_runtime(flags, "--as-needed");
}
