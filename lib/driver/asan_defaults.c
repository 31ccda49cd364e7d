// Linked into programs whose host code is checked.

// GPU drivers map memory into ASan's shadow gap, the vendors' runtimes leak,
// and a shared ASan runtime may come after theirs.
#define HIPSAN_ASAN_DEFAULTS                                                   \
  "protect_shadow_gap=0:detect_leaks=0:verify_asan_link_order=0"

#ifdef HIPSAN_WRAP
const char *__real___asan_default_options(void);

// The program's own defaults come last, and so win. ASan has not started yet,
// so nothing that it intercepts may be called.
const char *__wrap___asan_default_options(void) {
  static char options[8192] = HIPSAN_ASAN_DEFAULTS ":";
  const char *own = __real___asan_default_options();
  for (unsigned i = sizeof HIPSAN_ASAN_DEFAULTS;
       own && *own && i + 1 < sizeof options; i++)
    options[i] = *own++;
  return options;
}
#else
__attribute__((visibility("default"))) const char *
__asan_default_options(void) {
  return HIPSAN_ASAN_DEFAULTS;
}
#endif
