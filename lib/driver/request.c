#include "driver/request.h"

#include <stdlib.h>
#include <string.h>

// The word after one of these is no input file, whatever it looks like.
static bool takes_value(const char *option) {
  return IS_ANY(option, "-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "-I", "-L",
                "-l", "-D", "-U", "-B", "-F", "-T", "-u", "-z", "-e",
                "-include", "-include-pch", "-imacros", "-isystem", "-iquote",
                "-idirafter", "-isysroot", "-iprefix", "-iwithprefix",
                "-iwithprefixbefore", "--sysroot", "-target", "-mllvm",
                "-rpath", "--param", "--config", "-resource-dir",
                "--serialize-diagnostics", "-dependency-file", "-ivfsoverlay",
                "-dumpdir") ||
         after(option, "-X");
}

static const char *gpus_named_by(const char *word) {
  return after(word, "--offload-arch=") ?: after(word, "--cuda-gpu-arch=");
}

static bool list_has(const char *list, const char *name) {
  return strstr(concat(",", list, ",", NULL), concat(",", name, ",", NULL));
}

// Clang's own device ASan needs xnack+ and other libraries, so clang hears of
// sanitizers for the host alone.
static bool read_sanitizer(Request *request, const char *word, bool host,
                           bool device) {
  const char *on = after(word, "-fsanitize=");
  const char *off = after(word, "-fno-sanitize=");
  if (!on && !off)
    return false;
  if (list_has(on ?: off, "address") || (off && list_has(off, "all"))) {
    request->check_host = host ? on != NULL : request->check_host;
    request->check_device = device ? on != NULL : request->check_device;
  } else if (on && !host) {
    fail("'%s' is not available in device code; -fsanitize=address is", word);
  }
  if (host && !request->device_only)
    ADD(&request->arguments, "-Xarch_host", word);
  return true;
}

static const char *gpu_language(const Request *request) {
  return request->nvidia ? "cuda" : "hip";
}

// As hipcc does, this takes C++ and CUDA files for HIP, and C files for C.
static const char *language_of(const Request *request, const char *path) {
  const char *suffix = strrchr(path, '.') ?: "";
  if (IS_ANY(suffix, ".hip", ".cu", ".cpp", ".cc", ".cxx", ".C"))
    return gpu_language(request);
  return strcmp(suffix, ".c") ? "none" : "c";
}

// `named` is the language of the last -x, or NULL.
static void read_input(Request *request, const char *path, const char *named) {
  const char *language = named ?: language_of(request, path);
  if (strcmp(language, request->language))
    ADD(&request->arguments, "-x", language);
  request->language = language;
  request->has_input = true;
  request->is_cmake_probe |=
      after(lbasename(path), "CMakeHIPCompilerABI.") != NULL;
  request->has_gpu_source |= !strcmp(language, gpu_language(request));
  ADD(&request->arguments, path);
}

static const char *read_language(Request *request, const char *language) {
  request->names_language = true;
  if (IS_ANY(language, "hip", "cuda", "cu"))
    return gpu_language(request);
  return strcmp(language, "none") ? language : NULL;
}

// Clang's spelling of an option of hipcc or nvcc.
static const char *respell(const char *word) {
  const char *value;
  if ((value = after(word, "--amdgpu-target=") ?: after(word, "-arch=")))
    return concat("--offload-arch=", value, NULL);
  if (IS_ANY(word, "--genco", "-genco"))
    return "--cuda-device-only";
  if (IS_ANY(word, "-use_fast_math", "--use_fast_math"))
    return "-DHIP_FAST_MATH";
  if (IS_ANY(word, "-rdc=true", "-fcuda-rdc"))
    return "-fgpu-rdc";
  return word;
}

static void note_option(Request *request, const char *word) {
  const char *value;
  if ((value = after(word, "--rocm-path=")))
    request->rocm = value;
  else if ((value = after(word, "--cuda-path=")))
    request->cuda = value;
  else if ((value = after(word, "-fuse-ld=") ?: after(word, "--ld-path=")))
    request->linker = value;
  else if ((value = after(word, "-fsanitize-ignorelist=")
                        ?: after(word, "-fsanitize-blacklist=")))
    ADD(&request->ignore_lists, value);
  else if (gpus_named_by(word))
    request->names_gpu = true;
  else if (after(word, "-O"))
    request->names_level = true;
  else if (IS_ANY(word, "-fgpu-rdc", "-fno-gpu-rdc"))
    request->relocatable_device_code = !after(word, "-fno-");
  else if (IS_ANY(word, "-mwavefrontsize64", "-mno-wavefrontsize64"))
    request->wave64 = !after(word, "-mno-");
  else if (IS_ANY(word, "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                  "--precompile"))
    request->stops_before_link = true;
  else if (IS_ANY(word, "-shared", "--shared"))
    request->links_library = true;
  else if (IS_ANY(word, "-r", "--emit-static-lib") ||
           after(word, "--target=amdgcn") || after(word, "--target=nvptx"))
    request->links_object = true;
}

// Options that only hipsan-cc knows, or that it answers itself.
static bool consume_option(Request *request, const char *word) {
  const char *value;
  if ((value = after(word, "--cudart=") ?: after(word, "-cudart="))) {
    if (!IS_ANY(value, "static", "shared"))
      fail("'%s' must name static or shared", word);
    request->static_cudart = !strcmp(value, "static");
    return true;
  }
  if (IS_ANY(word, "-fhipsan-remove-checks", "-fno-hipsan-remove-checks")) {
    request->keeps_all_checks = after(word, "-fno-");
    return true;
  }
  if (!strcmp(word, "-lcudart_static"))
    return request->static_cudart = true;
  return read_sanitizer(request, word, true, true);
}

static bool targets_nvidia(const char *const *arguments) {
  bool amd = false, nvidia = false;
  for (; *arguments; arguments++) {
    const char *gpus = gpus_named_by(respell(*arguments)) ?: "";
    amd |= strstr(gpus, "gfx") != NULL;
    nvidia |= strstr(gpus, "sm_") != NULL;
  }
  if (amd && nvidia)
    fail("one command cannot build for both AMD and NVIDIA GPUs");
  return nvidia || (!amd && IS_ANY(environment("HIP_PLATFORM") ?: "amd",
                                   "nvidia", "nvcc"));
}

static bool has_no_host_code(const char *const *arguments) {
  for (; *arguments; arguments++)
    if (IS_ANY(respell(*arguments), "--cuda-device-only",
               "--offload-device-only"))
      return true;
  return false;
}

Request read_request(const char *const *arguments) {
  Request request = {.language = "none", .nvidia = targets_nvidia(arguments)};
  request.stops_before_link = request.device_only = has_no_host_code(arguments);
  const char *language = NULL;
  bool device_opted_out = false;
  for (; *arguments; arguments++) {
    const char *word = respell(*arguments), *next = arguments[1];
    bool host = !strcmp(word, "-Xarch_host");
    bool device = !strcmp(word, "-Xarch_device");
    if (!next && takes_value(word))
      fail("'%s' needs a value", word);
    if ((host || device) && read_sanitizer(&request, next, host, device)) {
      arguments++;
    } else if (after(word, "-x")) {
      language = read_language(&request, word[2] ? word + 2 : *++arguments);
    } else if (takes_value(word)) {
      if (!strcmp(word, "-target"))
        note_option(&request, concat("--target=", next, NULL));
      ADD(&request.arguments, word, *++arguments);
    } else if (word[0] != '-' || !word[1]) {
      read_input(&request, word, language);
    } else if (IS_ANY(word, "-fgpu-sanitize", "-fno-gpu-sanitize")) {
      device_opted_out = after(word, "-fno-");
    } else if (!consume_option(&request, word)) {
      note_option(&request, word);
      ADD(&request.arguments, word);
    }
  }
  request.check_device &= !device_opted_out;
  return request;
}
