// Turns a finding into a record. Callers hold the report lock.
#ifndef HIPSAN_REPORT_DESCRIBE_H
#define HIPSAN_REPORT_DESCRIBE_H

#include "runtime/report/finding.h"
#include "runtime/report/record.h"

// What record_key() and the suppressions need. A site may fail in every launch,
// so the rest waits until the finding is known to be new.
json_t *describe_site(const Finding *finding);
void describe_rest(json_t *record, const Finding *finding);

// A record that names only its format and this process.
json_t *describe_process(void);

// The frames that users know, or null if there are none. The caller gets a
// reference.
json_t *describe_stack(StackId id);
void describe_forget_stacks(void);

// Adds "hint" if the finding has a typical cause.
void describe_cause(json_t *record, const Finding *finding);

#endif
