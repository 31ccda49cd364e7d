// What report_init() has read, beside the options.
#ifndef HIPSAN_REPORT_SETTINGS_H
#define HIPSAN_REPORT_SETTINGS_H

#include "runtime/report/parse.h"

extern Suppressions suppressions;

void findings_init(void);

#endif
