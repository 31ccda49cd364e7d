#include "runtime/stats.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  const Kernel *kernel;
  uint64_t launches[LAUNCH_OUTCOME_COUNT], lean_launches;
} Counts;

static Counts total;
static Map counts_by_kernel;

void stats_count(const Launch *launch) {
  if (!flags.print_stats)
    return;
  HOLD(&state_mutex);
  ++total.launches[launch ? launch->outcome : LAUNCH_UNCHECKED];
  if (flags.print_stats < 2 || !launch || !launch->kernel)
    return;
  const Kernel *kernel = launch->kernel->kernel;
  Counts *counts = map_get(&counts_by_kernel, address_of(kernel));
  if (!counts)
    map_put(&counts_by_kernel, address_of(kernel), counts = NEW(Counts, 1));
  counts->kernel = kernel;
  ++counts->launches[launch->outcome];
  counts->lean_launches += launch->outcome == LAUNCH_CHECKED && launch->is_lean;
}

static void print(const Counts *counts) {
  uint64_t proved = counts->launches[LAUNCH_PROVED],
           checked = counts->launches[LAUNCH_CHECKED],
           unchecked = counts->launches[LAUNCH_UNCHECKED],
           all = proved + checked + unchecked;
  if (counts->kernel)
    notice("kernel %s: launches %" PRIu64 ", proved %" PRIu64 ", lean %" PRIu64
           ", checked %" PRIu64 ", unchecked %" PRIu64,
           counts->kernel->name, all, proved, counts->lean_launches, checked,
           unchecked);
  else
    notice("launches %" PRIu64 ", proved %" PRIu64 ", checked %" PRIu64
           ", unchecked %" PRIu64,
           all, proved, checked, unchecked);
}

static Counts *snapshot(size_t *count) {
  Counts *all = NULL;
  HOLD(&state_mutex);
  MAP_FOR_EACH (Counts, counts, &counts_by_kernel)
    APPEND(all, *count, *counts);
  APPEND(all, *count, total);
  return all;
}

void stats_print(void) {
  if (!flags.print_stats)
    return;
  size_t count = 0;
  Counts *all = snapshot(&count);
  for (size_t index = 0; index < count; ++index)
    print(&all[index]);
  free(all);
}
