// A record is a finding as a JSON object, the form in which it is saved. Text
// is made from records too, so a live and a merged report cannot differ.
//
// Saved records may have been edited, so readers take a field that is missing
// or has the wrong type as empty.
#ifndef HIPSAN_REPORT_RECORD_H
#define HIPSAN_REPORT_RECORD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define RECORD_VERSION 1

const char *record_text(const json_t *object, const char *key);
bool record_is(const json_t *object, const char *key, const char *text);
long long record_number(const json_t *object, const char *key);
uint64_t record_address(const json_t *object, const char *key);

// Empty text and a zero are left out.
void record_set_text(json_t *object, const char *key, const char *text);
void record_set_symbol(json_t *object, const char *key, const char *symbol);
void record_set_number(json_t *object, const char *key, long long number);
void record_add_number(json_t *object, const char *key, long long number);
void record_set_address(json_t *object, const char *key, uint64_t address);

json_t *record_frame(const char *symbol, const char *file, long long line,
                     long long column);

// Whether the frame is in a header of HIP, CUDA or the compiler.
bool frame_is_in_vendor_header(const json_t *frame);

// The stack that is to blame: the device's, the host call's, or a leak's
// allocation.
json_t *record_faulty_stack(const json_t *record);

// For a kernel that is all library code, such as Thrust's: the user's call that
// led to its launch. Otherwise null.
json_t *record_library_caller(const json_t *record);

// The frame of the user's own source that is to blame, or else the innermost.
json_t *record_site(const json_t *record);

// A string that is equal for findings of the same site, in any process. The
// caller frees it.
char *record_key(const json_t *record);

// The report in ASan's form.
void record_print(FILE *out, const json_t *record, bool color);

bool terminal_has_color(int descriptor);

// Its last line, from the kind on.
void record_print_summary(FILE *out, const json_t *record);

// The sentences on what was accessed and where it lies, without stacks.
void record_print_description(FILE *out, const json_t *record);

#endif
