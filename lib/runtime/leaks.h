#ifndef HIPSAN_RUNTIME_LEAKS_H
#define HIPSAN_RUNTIME_LEAKS_H

// Reports the allocations that are still live, one finding for each stack.
void leaks_report(void);

#endif
