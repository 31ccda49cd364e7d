// What the pass tells the device library about an access, as one constant.
#ifndef HIPSAN_CHECK_SHAPE_H
#define HIPSAN_CHECK_SHAPE_H

enum {
  HIPSAN_SHAPE_ALIGNMENT_MASK = 0xff, // the alignment needed, less one
  HIPSAN_SHAPE_ATOMIC = 0x100,
  HIPSAN_SHAPE_WIDENED = 0x200, // the hardware accesses the whole 32-bit word
  HIPSAN_SHAPE_GUARDED = 0x400  // an early guard reports its overflows
};

#endif
