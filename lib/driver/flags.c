// hipsan flags: what to give a plain clang++ or amdclang++.
#include "driver/clang_flags.h"
#include "driver/commands.h"
#include "driver/toolchain.h"

#include <ctype.h>
#include <string.h>

// Quoted as pkg-config does it, for a shell that make or eval starts.
static void print_words(Words words) {
  for (size_t i = 0; i < words.count; i++) {
    for (const char *c = words.items[i]; *c; c++) {
      if (isascii(*c) && !isalnum(*c) && !strchr("-_=+,./:@%", *c))
        putchar('\\');
      putchar(*c);
    }
    putchar(i + 1 < words.count ? ' ' : '\n');
  }
}

static void add_version_guard(Words *flags, const char *clang) {
  char *plugin = xstrdup(require(find_plugin(clang)));
  *strrchr(plugin, '.') = 0;
  ADD(flags, "-Xclang", "-load", "-Xclang", concat(plugin, "-guard.so", NULL));
}

int flags_command(int argc, char **argv) {
  bool compile = false, link = false;
  const char *compiler = NULL;
  Words wanted = {0};
  ADD(&wanted, "-Xarch_device", "-fsanitize=address");
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "--compile"))
      compile = true;
    else if (!strcmp(argv[i], "--link"))
      link = true;
    else if (after(argv[i], "--compiler="))
      compiler = after(argv[i], "--compiler=");
    else
      ADD(&wanted, argv[i]);
  }
  Request request = read_request(wanted.items);
  if (request.has_input)
    fail("usage: hipsan flags [--compile] [--link] [--compiler=CLANG] "
         "[FLAG...]");
  const char *clang = require(find_clang(compiler));

  // The build that takes these flags names its own GPUs.
  request.names_gpu = true;
  Words flags = {0};
  if (compile || !link) {
    ADD(&flags, "--start-no-unused-arguments");
    add_platform_flags(&flags, &request);
    add_version_guard(&flags, clang);
    add_compile_flags(&flags, &request, clang);
    add_list(&flags, request.arguments.items);
    ADD(&flags, "--end-no-unused-arguments");
  } else {
    // So spelled, g++ takes it too.
    if (request.check_host)
      ADD(&flags, "-fsanitize=address");
    if (request.relocatable_device_code)
      ADD(&flags, "-fgpu-rdc");
  }
  if (link || !compile) {
    add_link_flags(&flags, &request, clang);
    add_platform_libraries(&flags, &request);
  }
  print_words(flags);
  return 0;
}
