// Hooks for programs, test frameworks and debuggers. In a plain build the calls
// do nothing.
#ifndef SANITIZER_HIPSAN_REPORT_H
#define SANITIZER_HIPSAN_REPORT_H

#ifdef __cplusplus
extern "C" {
#endif

// The strings last until the callback returns.
typedef struct {
  const char *kind;   // such as "out-of-bounds"
  const char *kernel; // empty for an error in a host call
  const char *file;   // of the faulty line; empty without debug information
  unsigned line;
  const char *text; // the whole report
  const char *json; // the same, as the line that json_path gets
} HipsanReport;

typedef void HipsanReportCallback(const HipsanReport *report, void *context);

#pragma GCC visibility push(default)

// A program may define this. HIPSAN_OPTIONS overrides what it returns. It can
// run before the program's constructors.
const char *__hipsan_default_options(void);

#ifdef __HIPSAN__

// `callback` runs after each report is printed, before the program is halted.
// It may run on any thread, and must not call the GPU runtime. Null removes it.
void hipsan_set_report_callback(HipsanReportCallback *callback, void *context);

// Failures so far, repeats at one site included and suppressed ones not.
unsigned long long hipsan_error_count(void);

// Does nothing. Set a breakpoint on it to stop after each report.
void hipsan_on_report(const HipsanReport *report);

#else

static inline void hipsan_set_report_callback(HipsanReportCallback *callback,
                                              void *context) {
  (void)callback;
  (void)context;
}
static inline unsigned long long hipsan_error_count(void) { return 0; }

#endif

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
