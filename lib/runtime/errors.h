// Takes the devices' error records to the report. Call these with no lock held.
// They end the process if there was a finding and halt_on_error is set.
#ifndef HIPSAN_RUNTIME_ERRORS_H
#define HIPSAN_RUNTIME_ERRORS_H

#include "runtime/device.h"

bool errors_are_pending(void);

// Call after each call that waits for a device.
void errors_collect(void);
// Makes no call of the vendor's, which might not return.
void errors_collect_without_counts(void);
// For a process that is ending, perhaps in a signal handler. Does return.
void errors_collect_in_emergency(void);

// Reports a host call's error, after those of the kernels before it.
void errors_report_call(const Finding *finding);

// Says what the device let pass unchecked.
void errors_announce_gaps(Device *device);

#endif
