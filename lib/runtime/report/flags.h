// The options of HIPSAN_OPTIONS. report_init() fills them in.
#ifndef HIPSAN_REPORT_FLAGS_H
#define HIPSAN_REPORT_FLAGS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef bool FlagBool;
typedef uint64_t FlagCount;  // below 2^40
typedef uint64_t FlagStatus; // at most 255
typedef uint64_t FlagDepth;  // at most STACK_MAX_FRAMES
typedef const char *FlagText;
typedef enum { STRICT_NONE, STRICT_BASE, STRICT_ALL } FlagStrictness;
typedef enum { COLOR_NEVER, COLOR_AUTO, COLOR_ALWAYS } FlagColor;

typedef struct {
#define FLAG(type, name, initial, help) Flag##type name;
#include "flags.inc"
#undef FLAG
} Flags;

extern Flags flags;

#endif
