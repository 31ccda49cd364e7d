// Everything between a finding and the user. All of it is thread-safe.
#ifndef HIPSAN_REPORT_REPORT_H
#define HIPSAN_REPORT_REPORT_H

#include "runtime/report/finding.h"
#include "runtime/report/flags.h"
#include "runtime/report/stack.h"

// Reads the options and suppressions, or ends the process saying what is wrong
// with them. Call it before anything else; further calls do nothing.
void report_init(void);

// Prints the finding, unless it is suppressed or its site was printed before.
// From then on the process ends with `exitcode`, however it exits. Runs the
// user's callback, so hold no lock that a GPU call needs.
void report_finding(const Finding *finding);

// Says that `sites` more faulty sites found no room in the error buffer.
void report_dropped_sites(uint64_t sites);

// Call after the last finding of a launch or host call. Does not return if an
// error has been reported and halt_on_error is set.
void report_halt_if_needed(void);

// `drain` passes on the findings that are still pending, without waiting for a
// device. It runs when the program calls _exit, _Exit or quick_exit, which
// skip the runtime's exit handlers.
void report_set_exit_drain(void (*drain)(void));

// Applies include_kernels and exclude_kernels. Slow: ask once for each kernel.
bool report_checks_kernel(const char *symbol);

// The readable form of a symbol, for notices. The caller frees it.
char *demangle(const char *symbol);

// Prints "hipsan: ", the text and a newline where reports go.
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A notice, and then exit status 1.
_Noreturn void fatal(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

#define NOTICE_ONCE(...)                                                       \
  do {                                                                         \
    static bool noticed;                                                       \
    if (!__atomic_exchange_n(&noticed, true, __ATOMIC_RELAXED))                \
      notice(__VA_ARGS__);                                                     \
  } while (0)

#endif
