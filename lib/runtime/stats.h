// The counts of print_stats.
#ifndef HIPSAN_RUNTIME_STATS_H
#define HIPSAN_RUNTIME_STATS_H

#include "runtime/launch.h"

// A null launch is one of a kernel that hipsan does not know.
void stats_count(const Launch *launch);
void stats_print(void);

#endif
