// Host stacks, captured at every launch, allocation and free.
#ifndef HIPSAN_REPORT_STACK_H
#define HIPSAN_REPORT_STACK_H

#include <stdint.h>

// Equal stacks have equal ids, which stay valid for ever. 0 is no stack.
typedef uint32_t StackId;

#define STACK_MAX_FRAMES 256

// Walks frame pointers, so hipsan's own code must keep them. Takes no lock
// for a stack that was seen before. May be called at any depth inside hipsan,
// whose frames are never shown, but not under a lock that a library's
// constructor could need: a new stack asks the dynamic loader for its modules.
StackId stack_capture(void);

#endif
