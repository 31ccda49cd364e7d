// From a device's error record to a finding.
#ifndef HIPSAN_RUNTIME_CLASSIFY_H
#define HIPSAN_RUNTIME_CLASSIFY_H

#include "runtime/device.h"

// `count` and `is_recount` are as in Finding. Needs no lock.
void classify_and_report(const Device *device, const HipsanErrorRecord *record,
                         uint64_t count, bool is_recount, bool may_call_vendor);

#endif
