// How a process that has reported an error ends.
#ifndef HIPSAN_REPORT_ENDING_H
#define HIPSAN_REPORT_ENDING_H

#include <stdbool.h>

void ending_init(void);

// From now on this process, but no child of it, ends with `exitcode`.
void ending_note_error(void);

// Flushes the program's streams and exits, running none of its handlers.
_Noreturn void end_process(int status);

// In findings.c: prints the repeats and the suppressions used since it last
// ran. Waits for a report that another thread is printing.
void findings_print_totals(void);

#endif
