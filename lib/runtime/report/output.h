// Where reports, notices and records go.
#ifndef HIPSAN_REPORT_OUTPUT_H
#define HIPSAN_REPORT_OUTPUT_H

#include "runtime/report/record.h"

// Checks the paths among the options, and notes the working directory.
void output_init(void);

bool output_has_color(void);

// Each is one write, so that threads and ranks do not mix their lines.
void output_text(const char *text);
void output_record(const json_t *record);

#endif
