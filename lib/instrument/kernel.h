// A kernel's arguments: their layout, and the pointers among them.
#ifndef HIPSAN_INSTRUMENT_KERNEL_H
#define HIPSAN_INSTRUMENT_KERNEL_H

#include "hipsan/table.h"
#include "ir.h"

typedef struct {
  Value original;
  HipsanArgumentEntry *arguments;
  uint32_t argument_bytes, launch_info_offset;
  bool has_room;                    // for LaunchInfo
  unsigned most_slots, most_limits; // that fit as well
  HipsanSlotEntry *slots;
  Value
      *holders; // that HIPSAN_SLOT_IN_VARIABLE slots index until they are named
  HipsanLimitEntry *limits;
  uint32_t *proof_words;
  bool wants_lean_copy;
} Kernel;

void kernel_open(Kernel *kernel, Value function);
void kernel_close(Kernel *kernel);

// Whether `value`, in the kernel or a copy, is read straight from the
// arguments, and from where.
bool as_argument_part(const Kernel *kernel, Value value, HipsanSlotEntry *part);
// The slot that holds `pointer`, which is added if need be, or -1.
int slot_of(Kernel *kernel, Value pointer);
// Likewise for a pointer that is loaded from a place known at the launch.
int guessed_slot_of(Kernel *kernel, Value pointer);
// Likewise for a limit.
int limit_of(Kernel *kernel, HipsanLimitEntry limit);

#endif
